"""Who is using the services. Every user shares one lock; whoever stops the services takes it alone."""

import fcntl
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from slowwave.home import Home, read_state, write_state
from slowwave.services import processes
from slowwave.services.waiting import lock_file


class Usage:
    def __init__(self, home: Home) -> None:
        self.home = home
        # It holds the idle seconds that its last user allows, and its time stamp says when that user left.
        self.lock: Path = home.services / "usage.lock"
        self.kept_up: Path = home.services / "kept-up"

    @contextmanager
    def hold(self, idle_seconds: float, *, stoppable: bool) -> Iterator[None]:
        registration = self.home.private_folder("services") / f"{uuid.uuid4().hex}.stoppable"
        allowance = f"{idle_seconds:<32}".encode()
        with lock_file(self.lock) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            os.pwrite(descriptor, allowance, 0)
            try:
                if stoppable:
                    write_state(registration, processes.identify(psutil.Process()))
                yield
            finally:
                registration.unlink(missing_ok=True)
                os.pwrite(descriptor, allowance, 0)

    def stoppable_processes(self) -> set[psutil.Process]:
        found = set()
        for registration in self.home.services.glob("*.stoppable"):
            if process := processes.find(read_state(registration)):
                found.add(process)
            else:
                registration.unlink(missing_ok=True)
        return {process for process in found if process.pid != os.getpid()}

    def idle_time_is_up(self) -> bool:
        allowed = float(read_state(self.lock) or 0)
        return not self.kept_up.exists() and time.time() - self.lock.stat().st_mtime >= allowed
