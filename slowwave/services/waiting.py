"""Waiting for other processes, and telling the user about it."""

import fcntl
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    pause = 0.01
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return True


@contextmanager
def lock_file(path: Path) -> Iterator[int]:
    """A descriptor to `flock`. The kernel drops the lock when its holder dies, so it is never stale."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield descriptor
    finally:
        # Closing is not enough: a forked child would keep the lock.
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def try_exclusive(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def one_at_a_time(path: Path) -> Iterator[int]:
    with lock_file(path) as descriptor:
        if not wait_until(lambda: try_exclusive(descriptor), 1):
            say("Waiting for another slowwave command that is starting the services...")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
