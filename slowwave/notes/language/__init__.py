"""All that knows a human language."""
