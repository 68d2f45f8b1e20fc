"""Many workspaces a night: which have nothing to do, which are due, and the batches that dream for those."""
