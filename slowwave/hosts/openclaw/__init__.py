"""Support for OpenClaw: its stores, settings and promoted sections, and slowwave's plugin for it."""
