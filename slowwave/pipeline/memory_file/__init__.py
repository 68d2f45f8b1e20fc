"""Reads, lays out and safely writes the block that slowwave manages in MEMORY.md."""
