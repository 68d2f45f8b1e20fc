"""Find OpenClaw's profiles, and for each its state folder, its settings and its agents' folders."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from slowwave import files
from slowwave.errors import FileError, InputError
from slowwave.home import Home, read_state, write_state
from slowwave.hosts import json_text
from slowwave.hosts.json_text import value_at
from slowwave.settings import Settings

_CONFIG = "openclaw.json"
_INCLUDE = "$include"
_DEEPEST_INCLUDE = 10
_LOADED_CHARS = 20_000


@dataclass(frozen=True, slots=True)
class Profile:
    state: Path
    config_file: Path

    @property
    def name(self) -> str:
        return self.state.name.lstrip(".") if self.state.name.startswith(".openclaw-") else "openclaw"

    def config(self) -> dict[str, Any] | None:
        """Return the settings with their includes, or None if there is no file. Raise InputError or FileError."""
        if not self.config_file.exists():
            return None
        config = _expanded(_load(self.config_file), self.config_file, 0)
        return config if isinstance(config, dict) else {}

    def locate(self, keys: tuple[str, ...]) -> tuple[Path, tuple[str, ...]]:
        """Return the file and keys at which to write a setting. Like OpenClaw, follow only an `$include` on its own."""
        file, node, rest = self.config_file, _load(self.config_file), keys
        for depth, key in enumerate(keys):
            while isinstance(node, dict) and node.keys() == {_INCLUDE} and isinstance(node[_INCLUDE], str):
                file, rest = file.parent / node[_INCLUDE], keys[depth:]
                node = _load(file)
            node = node.get(key) if isinstance(node, dict) else None
        return file, rest

    def agents(self, config: object) -> dict[str, Path]:
        """Return each agent's folder, with links resolved, by the agent's id."""
        agents = _agent_configs(config)
        marked = [id for id, agent in agents.items() if at(agent, "default") is True]
        first = marked if marked and at(config, "agents.ownership") != "explicit" else list(agents)
        shared = _named_folder(at(config, "agents.defaults.workspace"))
        usual = shared or _default_workspace(self.state)

        def folder(id: str) -> Path:
            chosen = usual if first == [id] else shared / id if shared else self.state / f"workspace-{id}"
            return Path(os.path.realpath(_named_folder(at(agents[id], "workspace")) or chosen))

        return {id: folder(id) for id in agents}

    def agent_in(self, folder: Path | None) -> tuple[object, str]:
        """Return the settings, and the id of the agent that works in this folder. Without one, the defaults apply."""
        try:
            config = self.config()
        except (InputError, FileError):  # `status` reports this.
            config = None
        return next(((config, id) for id, own in self.agents(config).items() if own == folder), (None, "main"))

    def transcripts(self, config: object, id: str) -> Path:
        """Return the database that holds this agent's conversations."""
        folder = _named_folder(at(_agent_configs(config)[id], "agentDir")) or self.state / "agents" / id / "agent"
        return folder / "openclaw-agent.sqlite"


_CONNECTED = TypeAdapter(dict[Path, Profile])


def at(config: object, dotted: str) -> Any:
    return value_at(config, dotted.split("."))


def _agent_configs(config: object) -> dict[str, object]:
    agents = at(config, "agents.entries") or at(config, "agents.list")
    if isinstance(agents, list):
        agents = {at(agent, "id") or "main": agent for agent in agents}
    return {str(id).strip().lower(): each for id, each in agents.items()} if isinstance(agents, dict) else {"main": {}}


def loaded_chars(config: object, id: str) -> int:
    """Return how many characters of one file OpenClaw loads for this agent."""
    return limit(config, id, "bootstrapMaxChars") or _LOADED_CHARS


def limit(config: object, id: str, name: str) -> int | None:
    """Return a number from the agent's own settings, or else from the defaults for all agents."""
    limits = (at(_agent_configs(config)[id], name), at(config, f"agents.defaults.{name}"))
    return next((each for each in limits if isinstance(each, int) and each > 0), None)


def dreaming_keys(config: object) -> tuple[str, ...]:
    """Return where the settings of OpenClaw's own dreaming stand: under whichever plugin serves as its memory."""
    slot = str(at(config, "plugins.slots.memory") or "").strip()
    return "plugins", "entries", "memory-core" if slot.lower() in ("", "none") else slot, "config", "dreaming"


def model_of(config: object, id: str) -> str | None:
    """Return the agent's model as "provider/model", or None if the settings leave that to OpenClaw."""
    choices = (at(_agent_configs(config)[id], "model"), at(config, "agents.defaults.model"))
    names = (at(choice, "primary") or choice for choice in choices)
    return next((name for name in names if isinstance(name, str)), None)


def selected(settings: Settings) -> Profile:
    """Return the profile that OpenClaw would use in this environment. `OPENCLAW_PROFILE` does not move its state."""
    state = settings.openclaw_state_dir if _is_named(settings) else _home() / ".openclaw"
    return Profile(state, _named_folder(os.environ.get("OPENCLAW_CONFIG_PATH")) or state / _CONFIG)


def installed(settings: Settings) -> list[Profile]:
    """Return every profile in the home folder, or only the one whose state folder the settings name."""
    others = [] if _is_named(settings) else sorted(_home().glob(".openclaw-*"))
    profiles = [selected(settings), *(Profile(state, state / _CONFIG) for state in others)]
    return [profile for profile in profiles if profile.config_file.is_file()]


def profile_of(settings: Settings, folder: Path | None) -> Profile:
    if folder and (connected := remembered(settings).get(folder)):
        return connected
    if folder and not _is_named(settings) and folder.parent.name.startswith(".openclaw-"):
        return Profile(folder.parent, folder.parent / _CONFIG)
    return selected(settings)


def remembered(settings: Settings) -> dict[Path, Profile]:
    """Return the profile that `connect` saved for each folder, since a scheduled dream lacks the owner's variables."""
    return _CONNECTED.validate_json(read_state(settings.home / "connections" / "openclaw-profiles") or "{}")


def remember(settings: Settings, profiles: dict[Path, Profile]) -> None:
    file = Home(settings.home).private_folder("connections") / "openclaw-profiles"
    write_state(file, _CONNECTED.dump_json(remembered(settings) | profiles).decode())


def _is_named(settings: Settings) -> bool:
    return "openclaw_state_dir" in settings.model_fields_set


def _default_workspace(state: Path) -> Path:
    name = os.environ.get("OPENCLAW_PROFILE", "").strip()
    if state == _home() / ".openclaw" and name.lower() not in ("", "default"):
        state = state.with_name(f".openclaw-{name}")
    return _named_folder(os.environ.get("OPENCLAW_WORKSPACE_DIR")) or state / "workspace"


def _home() -> Path:
    return Path(os.path.realpath(Path(os.environ.get("OPENCLAW_HOME", "").strip() or "~").expanduser()))


def _named_folder(value: object) -> Path | None:
    if not isinstance(value, str) or not value.strip():
        return None
    path = re.sub(r"\$\{(\w+)\}", lambda found: os.environ.get(found[1], found[0]), value.strip())
    return _home() / path[2:] if path == "~" or path.startswith("~/") else Path(path).absolute()


_parsed = lru_cache(maxsize=16)(json_text.loads)
"""JSON5 is slow to parse, and the context for each message needs the settings."""


def _load(path: Path) -> Any:
    if (content := files.read_bytes(path)) is None:
        raise InputError(f"OpenClaw's settings include {path}, which is not there. Run `openclaw doctor`.")
    try:
        return _parsed(files.decode(content, path))
    except ValueError as error:
        raise InputError(f"{path} cannot be read: {error}. Correct it, or run `openclaw doctor`.") from None


def _expanded(node: Any, file: Path, depth: int) -> Any:
    if isinstance(node, list):
        return [_expanded(item, file, depth) for item in node]
    if not isinstance(node, dict):
        return node
    own = {key: _expanded(value, file, depth) for key, value in node.items() if key != _INCLUDE}
    if _INCLUDE not in node:
        return own
    if depth == _DEEPEST_INCLUDE:
        raise InputError(f"{file} includes itself, or too long a chain of files. Run `openclaw doctor`.")
    names = node[_INCLUDE] if isinstance(node[_INCLUDE], list) else [node[_INCLUDE]]
    included = [_expanded(_load(path), path, depth + 1) for path in (file.parent / str(name) for name in names)]
    return reduce(_merged, [*included, own] if own else included, {})


def _merged(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}
    return earlier + later if isinstance(earlier, list) and isinstance(later, list) else later
