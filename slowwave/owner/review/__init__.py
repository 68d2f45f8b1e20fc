"""Looking before slowwave acts, and taking it back: plans, proposals and undo."""
