"""From the notes on disk to memories, sources and embeddings in the store."""
