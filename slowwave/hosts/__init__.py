"""The agents that slowwave runs beside."""

HOSTS = {
    "openclaw": "slowwave.hosts.openclaw.connection",
    "claude-code": "slowwave.hosts.claude_code.connection",
}
"""The module of each, which is a `setup.Host`."""

CONNECTED_KEY = "connected"
"""On a workspace that `connect` set up: its `host`, and whether it `was_scheduled` before."""
