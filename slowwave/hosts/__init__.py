"""The programs in which agents run. Each has a folder here, and no code outside this package names one."""

CONNECTED_KEY = "connected"
"""Under this key, `connect` saves a workspace's `host`, and whether the workspace `was_scheduled` before."""
