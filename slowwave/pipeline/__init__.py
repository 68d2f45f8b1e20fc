"""The work of a dream: a folder for each step, plus `memory_file`, which reads and writes the block in MEMORY.md."""
