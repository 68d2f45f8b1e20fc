"""Reads Markdown notes into statements that can be understood alone, and scores them."""
