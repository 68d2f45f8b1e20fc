"""The Python front: every verb as a method of `Workspace`."""
