"""The work of a dream: a folder for each link of the chain, and `memory_file`, which reads and writes the block."""
