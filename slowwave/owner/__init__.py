"""What the owner does: decide, undo, forget, export, ask for explanations and check health."""
