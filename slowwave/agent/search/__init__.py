"""Searches memories by meaning and by exact words."""
