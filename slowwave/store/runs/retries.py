"""The one place that decides which errors are worth another try, and how long to wait before it."""

import time
from collections.abc import Callable

from slowwave.errors import PageError
from slowwave.store import connections

DELAYS: tuple[float, ...] = (1, 3, 9)
"""Seconds to wait before the second, third and fourth try."""

LONGEST_WAIT = 120
"""A server that asks for more seconds than this is left alone until the next run."""


def is_worth_retrying(error: BaseException) -> bool:
    """Tell whether the cause may pass: a deadlock, a lost connection, or an error that calls itself `transient`."""
    if wait_asked_for(error) > LONGEST_WAIT:
        return False
    if connections.is_transient(error) or getattr(error, "transient", False):
        return True
    return error.__cause__ is not None and connections.is_transient(error.__cause__)


def backoff() -> Callable[[PageError], bool]:
    """Return a function to call after each failed try. It waits and returns True if another try is worth making."""
    delays = list(DELAYS)

    def wait(error: PageError) -> bool:
        if not (error.transient and delays):
            return False
        time.sleep(delays.pop(0))
        return True

    return wait


def wait_asked_for(error: BaseException) -> float:
    """Return the seconds that a server asked us to wait, or 0."""
    return getattr(error, "retry_after", None) or 0
