"""The block in MEMORY.md: reading it, laying it out, and writing it safely."""
