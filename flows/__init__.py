"""Prefect flows: parameters and end states."""

from slowwave.flows.nightly import dream, promote, repair, retry, sweep

__all__ = ["dream", "promote", "repair", "retry", "sweep"]
