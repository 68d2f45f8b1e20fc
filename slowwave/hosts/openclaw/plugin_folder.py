"""The plugin's copy among a profile's extensions, where `openclaw plugins install` puts one.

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


def veto(config: object) -> str | None:
    """The owner's setting, if one keeps the plugin from working. `connect` does not overrule it."""
    if "slowwave" in (at(config, "plugins.deny") or ()):
        return "plugins.deny"
    switches = ("plugins.enabled", ".".join([*ENTRY, "hooks", "allowPromptInjection"]))
    return next((switch for switch in switches if at(config, switch) is False), None)
