"""Explanations, the HTML report and replays: ways to see what slowwave does, and why."""
