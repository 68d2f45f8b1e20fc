"""What `connect claude-code` sets up: a workspace for each project's auto memory, and one plugin for all."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from slowwave import files
from slowwave.errors import NotFoundError
from slowwave.home import Home, read_state, write_state
from slowwave.hosts import editors, json_text, plugin_copy, spool
from slowwave.hosts.claude_code import layout, projects
from slowwave.hosts.claude_code.plugin import bridge
from slowwave.hosts.claude_code.transcripts import transcripts_in, whole_lines
from slowwave.hosts.json_text import value_at
from slowwave.hosts.settings_file import Item, Keys, SettingsFile, edited_files
from slowwave.hosts.setup import Agent, Conversations, Setup, Step
from slowwave.policy import FILE_NAME
from slowwave.services import http_server
from slowwave.services.autostart import PROGRAM
from slowwave.settings import Settings

HOST = "claude-code"
SEARCH_TOOL = "mcp__plugin_slowwave_slowwave__search"

_PLUGIN = "slowwave@slowwave"
_PLUGIN_FILES = (".claude-plugin/marketplace.json", ".claude-plugin/plugin.json", ".mcp.json", "hooks/hooks.json")
_REGISTERS = {"known_marketplaces.json": ("slowwave",), "installed_plugins.json": ("plugins", _PLUGIN)}
"""The files, and the keys in them, under which Claude Code records a plugin that it has loaded."""
_RESTART = "Open conversations are not affected."
_KNOWN = TypeAdapter(dict[Path, set[Path]])
"""For each connected folder of Claude Code's settings, the auto memories that were set up. Each is set up only once, so
a workspace that the owner removes stays removed."""


def connect(settings: Settings) -> Setup:
    config = bridge.config_folder()
    if not (agents := projects.agents(config)):
        raise NotFoundError(
            f"Claude Code has no project in {config}. Talk to it once in your project, "
            "or set CLAUDE_CONFIG_DIR as you do for Claude Code."
        )
    steps = [step for agent in agents for step in _workspace_steps(settings, config, agent.folder)]
    steps += _plugin_steps(settings)
    if not (folders := {agent.folder for agent in agents}) <= _known(settings).get(config, set()):
        text = f"Set up each new project in {config} in the same way, without asking again"
        steps.append(Step(text, partial(_remember, settings, config, folders)))
    advice = [f"{_RESTART} After a new one, check `slowwave status`."]
    return Setup(agents, [Conversations(config)], steps, advice=advice)


def newcomers(settings: Settings) -> Mapping[Agent, Callable[[], None]]:
    return {
        agent: partial(_set_up, settings, config, agent.folder)
        for config, known in _known(settings).items()
        for agent in projects.agents(config)
        if agent.folder not in known
    }


def disconnect(settings: Settings) -> Setup:
    steps = [Step("Stop setting up new projects", _known_file(settings).unlink)] if _known(settings) else []
    steps += SettingsFile.restore_all(settings, HOST)
    if removal := plugin_copy.removal(_plugin_folder(), _plugin_contents(settings)):
        steps += [*_register_steps(), *removal]
    return Setup(steps=steps, advice=[_RESTART])


def refresh(settings: Settings) -> list[Step]:
    copies = (path.with_name("slowwave") for path in edited_files(settings, HOST) if path.name == "settings.json")
    return [step for folder in copies for step in plugin_copy.update(folder, _plugin_contents(settings))]


def _set_up(settings: Settings, config: Path, folder: Path) -> None:
    """Prepare a new project's folder, and give it the editor of the other projects of the same account."""
    for step in list(_workspace_steps(settings, config, folder)):
        step.do()
    stored = editors.stored(settings)
    if editor := next(filter(None, map(stored.get, sorted(_known(settings)[config]))), None):
        editors.store(settings, stored | {folder: editor})
    _remember(settings, config, {folder})


def _known(settings: Settings) -> dict[Path, set[Path]]:
    return _KNOWN.validate_json(read_state(_known_file(settings)) or "{}")


def _remember(settings: Settings, config: Path, folders: set[Path]) -> None:
    known = _known(settings)
    Home(settings.home).private_folder("connections")
    write_state(_known_file(settings), _KNOWN.dump_json(known | {config: known.get(config, set()) | folders}).decode())


def _known_file(settings: Settings) -> Path:
    return settings.home / "connections" / "claude-code-projects"


def _workspace_steps(settings: Settings, config: Path, folder: Path) -> Iterator[Step]:
    policy = SettingsFile(settings, HOST, folder / FILE_NAME)
    wanted: dict[Keys, object] = {("layout",): layout.NAME}
    if value_at(policy.values(), ("promotion", "budget_chars")) is None:
        wanted["promotion", "budget_chars"] = layout.CONTEXT_CHARS
    yield from policy.change(wanted)
    if first_time := spool.prepare(folder):
        count = partial(_spool_earlier_reads, config, folder)
        yield Step(f"Count the reads of {folder} in Claude Code's transcripts", count)
        yield from first_time


def _plugin_folder() -> Path:
    return bridge.config_folder() / "slowwave"


def _plugin_steps(settings: Settings) -> Iterator[Step]:
    folder = _plugin_folder()
    yield from plugin_copy.installation(folder, _plugin_contents(settings))
    yield from SettingsFile(settings, HOST, bridge.config_folder() / "settings.json").change(
        {
            ("extraKnownMarketplaces", "slowwave"): {"source": {"source": "directory", "path": str(folder)}},
            ("enabledPlugins", _PLUGIN): True,
            ("permissions", "allow"): Item(SEARCH_TOOL),
        }
    )


def _plugin_contents(settings: Settings) -> dict[str, bytes]:
    """Return the plugin's files, with this Python and slowwave's home filled in so that they need no PATH."""
    source = Path(bridge.__file__)
    particular = {
        '"python3"': json.dumps(sys.executable),
        '"serve", "slowwave"': json.dumps(["serve", *PROGRAM])[1:-1],
        '"env": {}': f'"env": {json.dumps({"SLOWWAVE_HOME": str(settings.home)})}',
    }
    server = {"command": PROGRAM, "home": str(settings.home), "socket": str(http_server.plugin_socket(settings.home))}
    contents = {source.name: source.read_bytes(), bridge.SERVER_FILE: json.dumps(server, indent=2).encode()}
    for name in _PLUGIN_FILES:
        text = (source.parent / name).read_text(encoding="utf-8")
        for shipped, own in particular.items():
            text = text.replace(shipped, own)
        contents[name] = text.encode()
    return contents


def _register_steps() -> Iterator[Step]:
    for name, keys in _REGISTERS.items():
        path = bridge.config_folder() / "plugins" / name
        if value_at(bridge.read_object(path), keys) is not None and (content := files.read_bytes(path)):
            without = json_text.drop(files.decode(content, path), keys).encode()
            yield Step(f"Take the plugin out of {path}", partial(files.write_file, path, without, replacing=content))


def _spool_earlier_reads(config: Path, folder: Path) -> None:
    """Find in the agent's transcripts which topic files it read, or was given, before it was connected."""
    for transcript in (path for each in projects.transcript_folders(config, folder) for path in transcripts_in(each)):
        with transcript.open("rb") as file:
            events = [event for line in whole_lines(file) for event in _recalls(line, folder)]
        if events:
            bridge.spool(folder, events)


def _recalls(line: bytes, folder: Path) -> Iterator[dict[str, Any]]:
    """Yield an event for each recall in a line. Claude Code's format changes, so an unknown shape is skipped."""
    yield from bridge.automatic_recalls(line, folder)
    if b'"tool_use"' in line and b'.md"' in line:
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            entry = json.loads(line)
            for use in entry["message"]["content"]:
                if use.get("name") == "Read" and (hits := list(bridge.hits(folder, "Read", use["input"], ""))):
                    yield {"id": use["id"], "time": entry["timestamp"], "hits": hits}
