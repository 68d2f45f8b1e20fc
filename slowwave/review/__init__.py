"""Plans, proposals and undo: looking before slowwave acts, and taking a run back."""
