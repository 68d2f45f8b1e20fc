"""Decides which memories may enter the memory file, and scores them."""
