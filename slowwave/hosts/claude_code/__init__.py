"""Claude Code: finding its projects, and its plugin."""
