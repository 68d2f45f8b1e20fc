"""Schedules, the local runner and work pools."""
