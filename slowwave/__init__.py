"""Nightly upkeep of an AI agent's long-term memory."""
