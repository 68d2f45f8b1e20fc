"""Recalls and feedback: receiving them once, and crediting the right memories."""
