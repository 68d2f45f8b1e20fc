"""When to give up on one request: the reply is too long or too late, or the run was told to stop."""

import time
from collections.abc import Callable

from slowwave.editor.channels.faults import EditorError, RequestError, too_slow

MAX_REPLY_BYTES = 4_000_000
POLL_SECONDS = 0.05
"""How often whoever waits for a reply checks the limits."""


class Limits:
    def __init__(self, timeout_seconds: float, should_stop: Callable[[], bool] | None) -> None:
        self._timeout_seconds, self._should_stop = timeout_seconds, should_stop
        self._deadline = time.monotonic() + timeout_seconds

    def check(self, received_bytes: int = 0) -> None:
        """Raise `EditorError` if it is time to give up."""
        if self._should_stop and self._should_stop():
            raise EditorError("The run was stopped before the editor had answered. The next dream asks again.")
        if received_bytes > MAX_REPLY_BYTES:
            raise RequestError(
                f"The editor sent more than {MAX_REPLY_BYTES:,} bytes, and was stopped. Make it send only its answer."
            )
        if time.monotonic() > self._deadline:
            raise too_slow(self._timeout_seconds)
