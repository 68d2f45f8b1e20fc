"""The plugin is copied to a profile's extensions folder, where `openclaw plugins install` would put it.

A link to the package would make OpenClaw's settings invalid once slowwave is moved or uninstalled.
"""

from pathlib import Path

from slowwave.hosts.openclaw.profiles import Profile, at

SOURCE = Path(__file__).with_name("plugin")
ENTRY = ("plugins", "entries", "slowwave")


def path(profile: Profile) -> Path:
    return profile.state / "extensions" / "slowwave"


def contents() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in SOURCE.iterdir()}


def blocked_by(config: object) -> str | None:
    """Return the name of a setting that keeps the plugin from working, if any. `connect` never overrides it."""
    if "slowwave" in (at(config, "plugins.deny") or ()):
        return "plugins.deny"
    switches = ("plugins.enabled", ".".join([*ENTRY, "hooks", "allowPromptInjection"]))
    return next((switch for switch in switches if at(config, switch) is False), None)
