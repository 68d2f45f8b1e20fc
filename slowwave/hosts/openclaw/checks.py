"""The warnings about OpenClaw's trust, settings and plugin that `status` and `adopt` give."""

from slowwave.errors import FileError, InputError
from slowwave.hosts import CONNECTED_KEY, plugin_copy
from slowwave.hosts.openclaw import plugin_folder
from slowwave.hosts.openclaw.config import warn_if_still_promoting
from slowwave.hosts.openclaw.profiles import Profile, at
from slowwave.hosts.openclaw.trust import warn_of_risks
from slowwave.policy import Policy
from slowwave.store.session import Session


def check_openclaw(session: Session, policy: Policy, profile: Profile) -> None:
    warn_of_risks(session, policy, profile.state)
    try:
        config = profile.config()
    except (InputError, FileError) as error:
        session.warn("openclaw_config_unreadable", f"OpenClaw's settings were not checked. {error}")
        return
    is_connected = at(session.store.saved(CONNECTED_KEY), "host") == "openclaw"
    warn_if_still_promoting(session, profile, config, has_plugin=is_connected)
    entry = at(config, ".".join(plugin_folder.ENTRY))
    is_on = at(entry, "enabled") and at(entry, "hooks.allowConversationAccess") and not plugin_folder.blocked_by(config)
    if is_connected and not (is_on and plugin_copy.is_current(plugin_folder.path(profile), plugin_folder.contents())):
        session.warn(
            "openclaw_plugin_off",
            f"The plugin in {profile.state} is missing, out of date or switched off, so the agent may not get its "
            "entries. Run `slowwave connect openclaw`.",
        )
