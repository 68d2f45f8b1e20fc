"""Whether OpenClaw still promotes into this workspace, as its `openclaw.json` tells."""

import os
from pathlib import Path
from typing import Any

import json5

from slowwave.openclaw.stores import database_path, read_stores
from slowwave.session import Session

DREAMING = "plugins.entries.memory-core.config.dreaming"
TURN_OFF = f"openclaw config set {DREAMING}.phases.deep.enabled false"


def warn_if_still_promoting(session: Session) -> None:
    folder, state = session.workspace.folder, session.settings.openclaw_state_dir
    if folder is None or not session.policy.enabled:
        return
    path = state / "openclaw.json"
    try:
        config = json5.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else None
    except (OSError, ValueError) as error:
        session.warn(
            "openclaw_config_unreadable",
            f"{path} could not be read ({getattr(error, 'strerror', error)}), so it is not known whether OpenClaw "
            "still promotes. Check its permissions, or run `openclaw doctor`.",
        )
        return
    if _is_turned_off(config):
        return
    stores = read_stores(session).found_in
    is_configured = config is not None and os.path.realpath(folder) in _workspaces(config, state)
    # Dreaming is off by default in the releases that keep JSON files, and on in the latest.
    is_early = stores - {database_path(session)} or _at(config, "meta.lastTouchedVersion") == "2026.6.1"
    by_default = database_path(session) in stores or (is_configured and not is_early)
    if by_default or (_at(config, f"{DREAMING}.enabled") and (stores or is_configured)):
        session.warn(
            "openclaw_still_promoting",
            "OpenClaw's own promotion is still on, so it goes on adding to MEMORY.md. To turn it off and keep its "
            f"searches recorded, leave dreaming.enabled on and run `{TURN_OFF}`.",
        )


def _is_turned_off(config: object) -> bool:
    switches = [
        "plugins.enabled",
        "plugins.entries.memory-core.enabled",
        f"{DREAMING}.enabled",
        f"{DREAMING}.phases.deep.enabled",
    ]
    return any(_at(config, switch) is False for switch in switches) or _at(config, f"{DREAMING}.phases.deep.limit") == 0


def _workspaces(config: object, state: Path) -> set[str]:
    """Those that it names. An agent with a folder of OpenClaw's choosing is known by its store."""
    agents = _at(config, "agents.entries") or _at(config, "agents.list")
    listed = agents.values() if isinstance(agents, dict) else agents if isinstance(agents, list) else []
    named = [_at(config, "agents.defaults.workspace") or state / "workspace", *(_at(a, "workspace") for a in listed)]
    return {os.path.realpath(Path(path).expanduser()) for path in named if isinstance(path, str | Path)}


def _at(config: object, dotted: str) -> Any:
    for key in dotted.split("."):
        config = config.get(key) if isinstance(config, dict) else None
    return config
