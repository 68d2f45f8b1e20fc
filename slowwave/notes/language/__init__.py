"""The rules and word lists that depend on a human language."""
