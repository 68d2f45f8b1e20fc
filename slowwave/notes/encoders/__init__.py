"""Runs each kind of embedding model on one text. `notes/embedding.py` chooses among them."""
