"""Starts, finds and stops the local services: PostgreSQL, Prefect, the runner and the HTTP server."""

from slowwave.services.access import (
    Addresses,
    addresses,
    database,
    down,
    has_prefect,
    keep_up,
    prefect,
    regain_prefect,
    up,
)

__all__ = ["Addresses", "addresses", "database", "down", "has_prefect", "keep_up", "prefect", "regain_prefect", "up"]
