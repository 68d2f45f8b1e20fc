"""Reading OpenClaw's stores, settings and promoted sections."""
