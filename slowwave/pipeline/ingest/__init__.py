"""Reads notes into the store as memories, with their source lines and embeddings."""
