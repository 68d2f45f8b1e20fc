"""Prefect's housekeeping: artifacts, events, labels, switches and old flow runs."""
