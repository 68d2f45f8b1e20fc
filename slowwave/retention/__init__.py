"""The lifecycle of a memory, and the sweep that retires what is due."""
