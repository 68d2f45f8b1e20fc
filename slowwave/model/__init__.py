"""Value types and pure functions on them, with no database or file access."""
