"""Check OpenClaw's trust, settings and plugin, for `status` and `adopt`."""

import re
from pathlib import Path

from slowwave.errors import FileError, InputError
from slowwave.hosts import CONNECTED_KEY, plugin_copy
from slowwave.hosts.openclaw import plugin_folder
from slowwave.hosts.openclaw.profiles import Profile, at, dreaming_keys
from slowwave.hosts.openclaw.stores import database_path, read_stores
from slowwave.hosts.openclaw.trust import warn_of_risks
from slowwave.policy import Policy
from slowwave.store.session import Session

_RELEASE = re.compile(r"(\d{4})\.(\d{1,2})\.(\d{1,4})")
_LAST_WITH_JSON = (2026, 6, 1)


def check_openclaw(session: Session, policy: Policy, profile: Profile) -> None:
    warn_of_risks(session, policy, profile.state)
    try:
        config = profile.config()
    except (InputError, FileError) as error:
        session.warn("openclaw_config_unreadable", f"OpenClaw's settings were not checked. {error}")
        return
    is_connected = at(session.store.saved(CONNECTED_KEY), "host") == "openclaw"
    _warn_if_still_promoting(session, profile, config, has_plugin=is_connected)
    entry = at(config, ".".join(plugin_folder.ENTRY))
    is_on = at(entry, "enabled") and at(entry, "hooks.allowConversationAccess") and not plugin_folder.blocked_by(config)
    if is_connected and not (is_on and plugin_copy.is_current(plugin_folder.path(profile), plugin_folder.contents())):
        session.warn(
            "openclaw_plugin_off",
            f"The plugin in {profile.state} is missing, out of date or switched off, so the agent may not get its "
            "entries. Run `slowwave connect openclaw`.",
        )


def _warn_if_still_promoting(session: Session, profile: Profile, config: object, *, has_plugin: bool) -> None:
    folder, state = session.workspace.folder, profile.state
    dreaming = ".".join(dreaming_keys(config))
    turn_off = f"openclaw config set {dreaming}.phases.deep.enabled false"
    record = f"openclaw config set {dreaming}.enabled true"
    if _is_any_off(config, "plugins.enabled", "plugins.entries.memory-core.enabled", f"{dreaming}.enabled"):
        return
    is_enabled = at(config, f"{dreaming}.enabled") is True
    may_promote = not (
        _is_any_off(config, f"{dreaming}.phases.deep.enabled") or at(config, f"{dreaming}.phases.deep.limit") == 0
    )
    if (is_enabled or has_plugin) and not may_promote:
        return
    stores = read_stores(session, state).found_in
    is_configured = config is not None and folder in profile.agents(config).values()
    if not (stores or is_configured):
        return
    if not is_enabled and _is_off_by_default(config, stores, database_path(state)):
        if is_configured:
            commands = f"`{turn_off}` and then `{record}`" if may_promote else f"`{record}`"
            session.warn(
                "openclaw_not_recording",
                "This release of OpenClaw records no searches until its dreaming is enabled, so ranking cannot count "
                f"them. To record them without OpenClaw's promotion, run {commands}, and restart its gateway. If "
                "you do not want them, set dreaming.enabled to false.",
            )
    elif may_promote:
        # The release may have been guessed wrongly. With the second command, the advice is right for every release.
        commands = f"`{turn_off}`" if is_enabled else f"`{turn_off}` and then `{record}`"
        session.warn(
            "openclaw_still_promoting",
            "OpenClaw's own promotion is still on, so it goes on adding to MEMORY.md. To turn it off and keep its "
            f"searches recorded, run {commands}. Restart its gateway if it says so.",
        )


def _is_any_off(config: object, *switches: str) -> bool:
    return any(at(config, switch) is False for switch in switches)


def _is_off_by_default(config: object, stores: set[Path], database: Path) -> bool:
    """Dreaming is off by default in releases with JSON stores. Those outlast an upgrade, so the version counts more."""
    if database in stores:
        return False
    if release := _RELEASE.match(str(at(config, "meta.lastTouchedVersion"))):
        return tuple(map(int, release.groups())) <= _LAST_WITH_JSON
    return bool(stores)
