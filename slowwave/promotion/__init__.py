"""Keeping the managed block of MEMORY.md."""
