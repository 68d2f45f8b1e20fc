"""What `connect openclaw` sets up. The block gets a file of its own, which the plugin puts into the prompt."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from slowwave.errors import InputError, NotFoundError
from slowwave.hosts import plugin_copy, spool
from slowwave.hosts.json_text import value_at
from slowwave.hosts.openclaw import plugin_folder, profiles, trust
from slowwave.hosts.openclaw.plugin_folder import ENTRY
from slowwave.hosts.openclaw.profiles import Profile, at
from slowwave.hosts.openclaw.trust import MEMORY
from slowwave.hosts.settings_file import Item, Keys, SettingsFile
from slowwave.hosts.setup import Agent, Conversations, Setup, Step
from slowwave.pipeline.memory_file.document import MEMORY_MARKERS, Document, parse_document
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.published import PUBLISHED
from slowwave.pipeline.memory_file.targets import FileTarget
from slowwave.policy import DEFAULT_CAPS, FILE_NAME, load_policy
from slowwave.results import Notice
from slowwave.services import http_server
from slowwave.services.autostart import PROGRAM
from slowwave.settings import Settings
from slowwave.store.access import open_session
from slowwave.store.store import Lock
from slowwave.store.workspaces import UNKNOWN

HOST = "openclaw"
TARGET = "SLOWWAVE.md"
"""The file that holds the block. The plugin's index.js has the same name."""

_NOT_LOADED = "The agent no longer gets slowwave's entries. Later dreams write them to MEMORY.md if that is safe."
_RESTART = "Restart OpenClaw's gateway, if it is running: `openclaw gateway restart`."


def connect(settings: Settings) -> Setup:
    setup, found = Setup(), dict[Path, Profile]()
    for profile in profiles.installed(settings):
        config = profile.config()
        if switch := plugin_folder.blocked_by(config):
            raise InputError(f"{switch} in {profile.config_file} keeps slowwave's plugin from working. Change that.")
        agents = profile.agents(config)
        for id, folder in agents.items():
            if not folder.is_dir():
                message = f"The agent {id} has no folder {folder} yet. Talk to it once, and connect again."
                setup.warnings.append(Notice(code="folder_missing", message=message))
            elif folder not in found:
                found[folder] = profile
                setup.agents.append(Agent(profile.name if id == "main" else f"{profile.name}-{id}", folder))
                setup.steps += _workspace_steps(settings, profile, folder, profiles.loaded_chars(config, id))
            if folder in found:
                setup.conversations.append(Conversations(profile.transcripts(config, id), folder))
        if found.keys() & agents.values():
            setup.steps += _plugin_steps(settings, profile, config)
    if not found:
        raise NotFoundError(
            f"No OpenClaw agent was found by {profiles.selected(settings).config_file}. Run `openclaw onboard`, or set "
            "OPENCLAW_STATE_DIR, OPENCLAW_HOME or OPENCLAW_CONFIG_PATH as you do for OpenClaw."
        )
    if not found.items() <= profiles.remembered(settings).items():
        states = ", ".join(sorted({str(profile.state) for profile in found.values()}))
        text = f"Have dreams read OpenClaw's searches and trust records in {states}"
        setup.steps.append(Step(text, partial(profiles.remember, settings, found)))
    setup.advice = [_RESTART, "After a conversation, `slowwave status` shows whether the context was loaded."]
    return setup


def newcomers(settings: Settings) -> Mapping[Agent, Callable[[], None]]:
    """Return none. A new agent has a model and a database of its own, about which `connect` must ask."""
    return {}


def disconnect(settings: Settings) -> Setup:
    setup, connected = Setup(advice=[_RESTART, _NOT_LOADED]), profiles.remembered(settings)
    for folder in connected:
        if (folder / TARGET).exists() and load_policy(folder).promotion.target == TARGET and _block_in(folder / TARGET):
            setup.steps.append(Step(f"Take the block out of {folder / TARGET}", partial(_withdraw_block, folder)))
    setup.steps += SettingsFile.restore_all(settings, HOST)
    for plugin in sorted({plugin_folder.path(profile) for profile in connected.values()}):
        setup.steps += plugin_copy.removal(plugin, plugin_folder.contents())
    return setup


def refresh(settings: Settings) -> list[Step]:
    steps = []
    for profile in set(profiles.remembered(settings).values()):
        if value_at(config := profile.config(), (*ENTRY, "config", "home")) == str(settings.home):
            steps += plugin_copy.update(plugin_folder.path(profile), plugin_folder.contents())
            steps += _setting_steps(settings, profile, config, _location(settings))
    return steps


def _workspace_steps(settings: Settings, profile: Profile, folder: Path, budget: int) -> Iterator[Step]:
    policy, file = load_policy(folder), SettingsFile(settings, HOST, folder / FILE_NAME)
    wanted: dict[Keys, object] = {("promotion", "target"): TARGET}
    defaults: dict[str, object] = {"loaded_beside": [MEMORY], "budget_chars": budget}
    if value_at(file.values(), ("promotion", "budget_chars")) in (None, budget):  # The owner has chosen no budget.
        defaults |= DEFAULT_CAPS
    for key, value in defaults.items():
        if value_at(file.values(), ("promotion", key)) is None:
            wanted["promotion", key] = value
    if policy.report.mode in ("inline", "both"):
        wanted["report", "mode"] = "separate"
    earlier = folder / policy.promotion.target
    # Copying the block of a distrusted file would let its text reach the prompt.
    is_trusted = policy.promotion.target not in (trust.quarantined(folder, profile.state) or ())
    moves = earlier.name != TARGET and is_trusted and _block_in(earlier)
    if moves:
        yield Step(f"Copy the block from {earlier} to {TARGET}", partial(_copy_block, earlier, folder / TARGET))
    yield from file.change(wanted)
    if moves and not (earlier.name == MEMORY and trust.is_as_the_agent_left_it(folder, profile.state)):
        yield Step(f"Take the block out of {earlier}", partial(_remove_block, earlier))
    yield from spool.prepare(folder)


def _plugin_steps(settings: Settings, profile: Profile, config: object) -> Iterator[Step]:
    yield from plugin_copy.installation(plugin_folder.path(profile), plugin_folder.contents())
    wanted: dict[Keys, object] = {
        (*ENTRY, "enabled"): True,
        (*ENTRY, "hooks", "allowConversationAccess"): True,
        (*ENTRY, "llm", "allowAgentIdOverride"): True,  # Each agent's notes go to that agent's own model.
        **_location(settings),
        _promotion_switch(config): False,
    }
    if (allowed := at(config, "plugins.allow")) and "slowwave" not in allowed:
        wanted["plugins", "allow"] = Item("slowwave")
    yield from _setting_steps(settings, profile, config, wanted)


def _location(settings: Settings) -> dict[Keys, object]:
    """Return the settings that tell the plugin where slowwave is."""
    return {
        (*ENTRY, "config", "command"): PROGRAM,
        (*ENTRY, "config", "home"): str(settings.home),
        (*ENTRY, "config", "socket"): str(http_server.plugin_socket(settings.home)),
    }


def _setting_steps(settings: Settings, profile: Profile, config: object, wanted: dict[Keys, object]) -> Iterator[Step]:
    by_file: dict[Path, dict[Keys, object]] = defaultdict(dict)
    for keys, value in wanted.items():
        if value_at(config, keys) != value:
            file, keys_there = profile.locate(keys)
            by_file[file][keys_there] = value
    for file, values in by_file.items():
        yield from SettingsFile(settings, HOST, file).change(values)


def _promotion_switch(config: object) -> Keys:
    """Return the setting that turns OpenClaw's own promotion off.

    A memory plugin that does not declare the settings of dreaming would make OpenClaw refuse its whole configuration.
    Beside such a plugin, memory-core does nothing but dream, so it is switched off instead.
    """
    dreaming = profiles.dreaming_keys(config)
    if dreaming[2] in ("memory-core", "memory-lancedb") or value_at(config, dreaming) is not None:
        return *dreaming, "phases", "deep", "enabled"
    return "plugins", "entries", "memory-core", "enabled"


def _block_in(path: Path) -> Document | None:
    text = FileTarget(path).read() or ""
    document = parse_document(path, text) if MEMORY_MARKERS.start in text else None
    return document if document and document.has_block else None


def _copy_block(source: Path, path: Path) -> None:
    if block := _block_in(source):
        document = parse_document(path, FileTarget(path).read())
        FileTarget(path).write(document.content_with(block.lines), replacing=document.content)


def _remove_block(path: Path) -> None:
    if document := _block_in(path):
        own = "".join(document.own_lines).removeprefix("\ufeff")
        rest = "\ufeff" * document.head.startswith("\ufeff") + own
        FileTarget(path).write(rest if own.strip() or path.name != TARGET else None, replacing=document.content)


def _withdraw_block(folder: Path) -> None:
    with open_session(folder) as (session, policy), session.store.holding(Lock.FILE):
        if session.workspace.id != UNKNOWN:  # It is unknown after `workspace remove`.
            MemoryFile(session, policy.promotion, FileTarget(folder / TARGET)).catch_up()
        if _block_in(folder / MEMORY):  # Entries missing from that older block must not count as rejected.
            session.store.save(PUBLISHED, None)
        _remove_block(folder / TARGET)
