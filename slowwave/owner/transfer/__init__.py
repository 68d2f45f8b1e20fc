"""Bring data and workspaces into the store, or take them out: add, connect, export, import, forget and remove."""
