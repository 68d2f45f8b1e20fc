"""Check that upkeep is working, by looking at what it has stored and written."""
