"""Choosing the memories that earn their room in MEMORY.md."""
