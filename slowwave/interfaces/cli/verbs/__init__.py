"""The commands, a group to each module."""
