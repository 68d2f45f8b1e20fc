"""A host's own model as the editor of the workspaces that `connect` set up.

The editors are kept in slowwave's home, which is outside the agent's workspace and is no part of an export.
"""

import os
import re
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from pydantic import TypeAdapter, ValidationError

from slowwave.editor.channels import Channel, EditorError, Reply, configured_channel, without_attachments
from slowwave.editor.channels.limits import Limits
from slowwave.editor.channels.process import Output, run_program
from slowwave.errors import InputError
from slowwave.home import Home, read_state, write_state
from slowwave.hosts import CONNECTED_KEY
from slowwave.hosts.registry import EDITORS
from slowwave.settings import Settings
from slowwave.store.session import Session
from slowwave.text import digest


@dataclass(frozen=True, slots=True)
class Invocation:
    """How to ask a host's model with no tools."""

    model: str
    """What to call the model when the owner is asked."""
    program: str
    """The program's name on the owner's path."""
    arguments: tuple[str, ...]
    variables: dict[str, str] = field(repr=False, hash=False)
    """The host's own environment variables, which a scheduled dream would not have."""


class HostModel(Protocol):
    """The module that knows how to ask one host's model."""

    def invocation(self, settings: Settings, folder: Path) -> Invocation:
        """Return how to ask the model of the agent that works in this folder."""

    def read_reply(self, output: Output) -> Reply:
        """Return what the model wrote, or raise `EditorError`."""


@dataclass(frozen=True, slots=True)
class HostEditor:
    host: str
    command: list[str]
    variables: dict[str, str] = field(repr=False)
    """The command's whole environment but for the path, so that it runs the same wherever a dream was started."""
    path: str = field(compare=False)
    """Where the command finds other programs. It differs from shell to shell, which is no reason to connect again."""


@dataclass(frozen=True)
class HostChannel(Channel):
    editor: HostEditor

    @property
    def name(self) -> str:
        return f"{self.editor.host} ({digest(*self.editor.command)[:8]})"

    def _send(self, request: str, limits: Limits) -> Reply:
        editor = self.editor
        if not os.access(editor.command[0], os.X_OK):
            raise EditorError(
                f"The editor's program {editor.command[0]} is gone. Run `slowwave connect {editor.host}`."
            )
        variables = editor.variables | {"PATH": editor.path}
        output = run_program(editor.command, variables, without_attachments(request), limits)
        return host_model(editor.host).read_reply(output)


_BY_FOLDER = TypeAdapter(dict[Path, HostEditor])


def channel_for(session: Session, settings: Settings) -> Channel | None:
    """Return the workspace's editor: the one in the owner's settings, or else the one that `connect` set."""
    if own := configured_channel(settings):
        return own
    folder = session.workspace.folder
    editor = stored(settings).get(folder) if folder else None
    # A folder whose workspace was removed, and has been added again by hand, is not connected.
    if editor and (session.store.saved(CONNECTED_KEY) or {}).get("host") == editor.host:
        return HostChannel(settings.editor_timeout_seconds, editor)
    return None


def host_model(host: str) -> HostModel:
    return cast(HostModel, import_module(EDITORS[host]))


def stored(settings: Settings) -> dict[Path, HostEditor]:
    """Return the editors that `connect` set, by the workspace's folder."""
    file = _file(settings)
    try:
        return _BY_FOLDER.validate_json(read_state(file) or "{}")
    except ValidationError:  # Its message could quote a key.
        raise InputError(f"{file} is damaged. Delete it, and run `slowwave connect` again for each host.") from None


def store(settings: Settings, editors: dict[Path, HostEditor]) -> None:
    """Replace all stored editors."""
    if editors:
        Home(settings.home).private_folder("connections")
        write_state(_file(settings), _BY_FOLDER.dump_json(editors, indent=2).decode())
    else:
        _file(settings).unlink(missing_ok=True)


def variables_like(pattern: str) -> dict[str, str]:
    """Return this process's environment variables whose whole name matches the regular expression."""
    return {name: value for name, value in sorted(os.environ.items()) if value and re.fullmatch(pattern, name)}


def _file(settings: Settings) -> Path:
    return settings.home / "connections" / "editors.json"
