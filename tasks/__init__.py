"""Prefect tasks: retries, caching and artifacts around the core."""
