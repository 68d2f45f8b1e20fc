"""Keeping the owner's and the agent's own text within what is loaded, by moves that they approve."""
