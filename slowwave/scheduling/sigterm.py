"""Passes a SIGTERM on to the program that called slowwave, once the run that caught it has stopped."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

caught = threading.Event()
"""Set by a run that stops for a SIGTERM which was meant for the whole program."""

exits_anyway = threading.Event()
"""Set by the command line, which prints where the run stopped and then exits."""


@contextmanager
def passing_on() -> Iterator[None]:
    try:
        yield
    finally:
        if caught.is_set() and threading.current_thread() is threading.main_thread():
            caught.clear()
            if not exits_anyway.is_set():
                signal.raise_signal(signal.SIGTERM)
