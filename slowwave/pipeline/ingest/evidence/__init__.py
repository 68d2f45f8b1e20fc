"""Records recalls and feedback exactly once, and credits them to the right memories."""
