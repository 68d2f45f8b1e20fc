"""Retiring what is due: memories, and old history."""
