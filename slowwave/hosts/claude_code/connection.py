"""What `connect claude-code` sets up: a workspace for each project's auto memory, and one plugin for all."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from slowwave import files
from slowwave.errors import NotFoundError
from slowwave.hosts import json_text, plugin_copy, spool
from slowwave.hosts.claude_code import layout
from slowwave.hosts.claude_code.plugin import bridge
from slowwave.hosts.json_text import value_at
from slowwave.hosts.settings_file import Item, Keys, SettingsFile
from slowwave.hosts.setup import Agent, Setup, Step
from slowwave.policy import FILE_NAME
from slowwave.settings import Settings

HOST = "claude-code"
SEARCH_TOOL = "mcp__plugin_slowwave_memory__search"

_PLUGIN = "slowwave@slowwave"
_PLUGIN_FILES = (".claude-plugin/marketplace.json", ".claude-plugin/plugin.json", ".mcp.json", "hooks/hooks.json")
_REGISTERS = {"known_marketplaces.json": ("slowwave",), "installed_plugins.json": ("plugins", _PLUGIN)}
"""The files, and the keys in them, under which Claude Code records a plugin that it has loaded."""
_RESTART = "Open conversations are not affected."


def connect(settings: Settings) -> Setup:
    if not (agents := _agents()):
        raise NotFoundError(
            f"Claude Code has no auto memory in {bridge.config_folder()}. Talk to it once in your project, "
            "or set CLAUDE_CONFIG_DIR as you do for Claude Code."
        )
    steps = [step for agent in agents for step in _workspace_steps(settings, agent.folder)]
    advice = [f"{_RESTART} After a new one, check `slowwave status`.", "Connect again for each new project."]
    return Setup(agents, [*steps, *_plugin_steps(settings)], advice=advice)


def disconnect(settings: Settings) -> Setup:
    steps = SettingsFile.restore_all(settings, HOST)
    if removal := plugin_copy.removal(_plugin_folder(), _plugin_contents(settings)):
        steps += [*_register_steps(), *removal]
    return Setup(steps=steps, advice=[_RESTART])


def _agents() -> list[Agent]:
    config = bridge.config_folder()
    names = {path: path.parent.name[-40:].strip("-") for path in sorted(config.glob("projects/*/memory"))}
    names |= {bridge.memory_folder(project): project.name for project in layout.trusted_projects()}
    if shared := bridge.chosen_folder(None):
        names[shared] = "code"
    found = {folder.resolve(): name for folder, name in names.items() if folder.is_dir()}
    return [Agent(f"claude-{name}", folder) for folder, name in found.items()]


def _workspace_steps(settings: Settings, folder: Path) -> Iterator[Step]:
    policy = SettingsFile(settings, HOST, folder / FILE_NAME)
    wanted: dict[Keys, object] = {("layout",): layout.NAME}
    if value_at(policy.values(), ("promotion", "budget_chars")) is None:
        wanted["promotion", "budget_chars"] = layout.CONTEXT_CHARS
    yield from policy.change(wanted)
    if first_time := spool.prepare(folder):
        yield Step(f"Count the reads of {folder} in Claude Code's transcripts", partial(_spool_earlier_reads, folder))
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
        '"serve", "slowwave"': json.dumps(["serve", sys.executable, "-P", "-m", "slowwave"])[1:-1],
        '"env": {}': f'"env": {json.dumps({"SLOWWAVE_HOME": str(settings.home)})}',
    }
    contents = {source.name: source.read_bytes()}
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


def _spool_earlier_reads(folder: Path) -> None:
    """Find in the agent's transcripts which topic files it read before it was connected."""
    projects = bridge.config_folder() / "projects"
    where = folder.parent if folder.parent.parent == projects.resolve() else projects
    if events := [event for transcript in sorted(where.rglob("*.jsonl")) for event in _reads(transcript, folder)]:
        bridge.spool(folder, events)


def _reads(transcript: Path, folder: Path) -> Iterator[dict[str, Any]]:
    """Yield an event for each read. Claude Code's format changes, so a line of an unknown shape is skipped."""
    try:
        with transcript.open("rb") as file:
            lines = [line for line in file if b'"tool_use"' in line and b'.md"' in line]
    except OSError as error:
        raise files.unreadable(transcript, error) from error
    for line in lines:
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            entry = json.loads(line)
            for use in entry["message"]["content"]:
                if use.get("name") == "Read" and (hits := list(bridge.hits(folder, "Read", use["input"], ""))):
                    yield {"id": use["id"], "time": entry["timestamp"], "hits": hits}
