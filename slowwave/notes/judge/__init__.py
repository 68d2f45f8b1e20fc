"""The judge: how likely a statement is to be worth an entry, and which subject it needs."""
