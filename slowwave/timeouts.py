"""Waits a limited time for calls that may never return, such as those on a network mount that hangs.

Such a call cannot be interrupted. It is left behind in its thread, which does not keep the process from exiting.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_STALL_SECONDS = 0.1

_left_behind: dict[Hashable, Future[Any]] = {}


def in_time(calls: Mapping[Key, Callable[[], Value]], seconds: float) -> dict[Key, Value]:
    """Make the calls, and return the results of those that ended within `seconds`. An error in a call is raised.

    They are made one after another, but more threads take over when those at work stall, so the waits overlap. While a
    call that was left behind still hangs, no other is made for its key.
    """
    futures = {key: Future[Value]() for key in calls if key not in _left_behind or _left_behind[key].done()}
    waiting, threads = deque(futures), 1

    def work() -> None:
        with suppress(IndexError):
            while True:
                key = waiting.popleft()
                try:
                    futures[key].set_result(calls[key]())
                except BaseException as error:
                    futures[key].set_exception(error)

    while waiting:
        for _ in range(min(threads, len(waiting))):
            threading.Thread(target=work, daemon=True).start()
        threads, before = threads * 2, 0
        while waiting and len(waiting) != before:
            before = len(waiting)
            wait(futures.values(), _STALL_SECONDS)
    late = wait(futures.values(), seconds).not_done
    _left_behind.update({key: future for key, future in futures.items() if future in late})
    return {key: future.result() for key, future in futures.items() if future not in late}
