"""The private PostgreSQL and Prefect servers."""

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
