"""The editor: an LLM that proposes what to keep, drop, reword, merge and supersede."""
