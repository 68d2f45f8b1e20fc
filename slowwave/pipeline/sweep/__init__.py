"""Archives the memories that are due, and deletes old history."""
