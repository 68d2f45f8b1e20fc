"""The plugin for Claude Code. This folder is also a plugin marketplace that lists only this plugin."""
