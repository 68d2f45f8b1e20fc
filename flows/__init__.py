"""Prefect flows: the order of tasks."""

from slowwave.flows.nightly import dream, promote, repair, retry, sweep

__all__ = ["dream", "promote", "repair", "retry", "sweep"]
