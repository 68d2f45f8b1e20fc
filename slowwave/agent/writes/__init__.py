"""Writes by an agent or application: memory actions, notes sent as text, and reported searches and feedback."""
