"""Support for Claude Code: its auto memory, its transcripts, and slowwave's plugin for it."""
