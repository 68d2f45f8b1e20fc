"""Finishing an upgrade, backing up and restoring every workspace, and uninstalling."""
