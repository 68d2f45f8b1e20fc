"""The owner's leave to read a host's conversations. `connect` asks for it, and `disconnect` takes it back.

It is kept in slowwave's home, so neither an upgrade, an import nor an agent that edits its policy can give it.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from slowwave.errors import InputError
from slowwave.home import Home, read_state, write_state
from slowwave.hosts.setup import Conversations, Setup, Step
from slowwave.policy import FILE_NAME, Policy, load_policy
from slowwave.settings import Settings

_BY_HOST = TypeAdapter(dict[str, list[Conversations]])


def allowed(settings: Settings, host: str, folder: Path) -> list[Path]:
    """Return the places in which this workspace's dreams may read the host's conversations."""
    return [each.place for each in _stored(settings).get(host, []) if each.workspace in (None, folder)]


def request(settings: Settings, host: str, setup: Setup) -> list[Step]:
    """Return the step that asks for the conversations which are not allowed yet, or no step if all are."""
    earlier = _stored(settings).get(host, [])
    if not (new := [each for each in setup.conversations if each not in earlier]):
        return []
    policies = [load_policy(agent.folder).conversations for agent in setup.agents]
    days = max((policy.days_back for policy in policies if policy.read), default=Policy().conversations.days_back)
    lines = [
        f"Read your conversations of the last {days} days, and new ones each night (or give --no-conversations):",
        f"They are in {', '.join(str(each.place) for each in new)}.",
        "slowwave stores what you typed and the agent's answers, without secrets, tool results or other people's "
        "messages. An editor is sent them as it is sent notes.",
        f"To leave out one workspace, set conversations.read = false in the {FILE_NAME} of its folder.",
    ]
    return [Step("\n  ".join(lines), partial(_store, settings, host, [*earlier, *new]))]


def withdrawal(settings: Settings, host: str) -> list[Step]:
    """Return the step that ends the reading of this host's conversations, or no step if none are read."""
    step = Step(f"Stop reading the conversations of {host}", partial(_store, settings, host, []))
    return [step] if _stored(settings).get(host) else []


def _stored(settings: Settings) -> dict[str, list[Conversations]]:
    try:
        return _BY_HOST.validate_json(read_state(_file(settings)) or "{}")
    except ValidationError:
        raise InputError(f"{_file(settings)} is damaged. Delete it, and run `slowwave connect` again.") from None


def _store(settings: Settings, host: str, conversations: Sequence[Conversations]) -> None:
    Home(settings.home).private_folder("connections")
    write_state(_file(settings), _BY_HOST.dump_json(_stored(settings) | {host: list(conversations)}, indent=2).decode())


def _file(settings: Settings) -> Path:
    return settings.home / "connections" / "conversations.json"
