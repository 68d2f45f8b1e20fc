"""Chooses which of the eligible memories go into the memory file."""
