"""Finding memories by meaning and by text."""
