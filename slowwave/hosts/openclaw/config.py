"""Whether OpenClaw still promotes into this workspace, and records its searches, as its `openclaw.json` tells."""

import os
import re
from pathlib import Path
from typing import Any

import json5

from slowwave.hosts.openclaw.stores import database_path, read_stores
from slowwave.policy import Policy
from slowwave.store.ledger import Ledger

DREAMING = "plugins.entries.memory-core.config.dreaming"
TURN_OFF = f"openclaw config set {DREAMING}.phases.deep.enabled false"
RECORD = f"openclaw config set {DREAMING}.enabled true"

_RELEASE = re.compile(r"(\d{4})\.(\d{1,2})\.(\d{1,4})")
_LAST_WITH_JSON = (2026, 6, 1)


def warn_if_still_promoting(ledger: Ledger, policy: Policy, state: Path) -> None:
    if (folder := ledger.workspace.folder) is None or not policy.enabled:
        return
    path = state / "openclaw.json"
    try:
        config = json5.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else None
    except (OSError, ValueError) as error:
        ledger.warn(
            "openclaw_config_unreadable",
            f"{path} could not be read ({getattr(error, 'strerror', error)}), so it is not known whether OpenClaw "
            "still promotes. Check its permissions, or run `openclaw doctor`.",
        )
        return
    if _is_any_off(config, "plugins.enabled", "plugins.entries.memory-core.enabled", f"{DREAMING}.enabled"):
        return
    is_enabled = _at(config, f"{DREAMING}.enabled") is True
    may_promote = not (
        _is_any_off(config, f"{DREAMING}.phases.deep.enabled") or _at(config, f"{DREAMING}.phases.deep.limit") == 0
    )
    if is_enabled and not may_promote:
        return
    stores = read_stores(ledger, state).found_in
    is_configured = config is not None and os.path.realpath(folder) in _workspaces(config, state)
    if not (stores or is_configured):
        return
    if not is_enabled and _is_off_by_default(config, stores, database_path(state)):
        if is_configured:
            commands = f"`{TURN_OFF}` and then `{RECORD}`" if may_promote else f"`{RECORD}`"
            ledger.warn(
                "openclaw_not_recording",
                "This release of OpenClaw records no searches until its dreaming is enabled, so ranking cannot count "
                f"them. To record them without OpenClaw's promotion, run {commands}, and restart its gateway. If "
                "you do not want them, set dreaming.enabled to false.",
            )
    elif may_promote:
        # Where the release is a guess, the second command makes the advice right for any.
        commands = f"`{TURN_OFF}`" if is_enabled else f"`{TURN_OFF}` and then `{RECORD}`"
        ledger.warn(
            "openclaw_still_promoting",
            "OpenClaw's own promotion is still on, so it goes on adding to MEMORY.md. To turn it off and keep its "
            f"searches recorded, run {commands}. Restart its gateway if it says so.",
        )


def _is_any_off(config: object, *switches: str) -> bool:
    return any(_at(config, switch) is False for switch in switches)


def _is_off_by_default(config: object, stores: set[Path], database: Path) -> bool:
    """Dreaming is, in the releases that keep JSON files. Those files outlast an upgrade, so the version goes first."""
    if database in stores:
        return False
    if release := _RELEASE.match(str(_at(config, "meta.lastTouchedVersion"))):
        return tuple(map(int, release.groups())) <= _LAST_WITH_JSON
    return bool(stores)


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
