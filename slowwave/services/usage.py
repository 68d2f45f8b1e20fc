"""Tracks who is using the services, and stops them, on request or when idle, without cutting a transaction short.

Each command that uses them holds a shared file lock; stopping them takes that lock exclusively.
"""

import fcntl
import os
import signal
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from slowwave.home import Home, read_state, write_state
from slowwave.services import processes
from slowwave.services.daemon import Daemon
from slowwave.services.postgres import Postgres
from slowwave.services.prefect_server import PrefectServer
from slowwave.services.processes import lock_file, say, try_exclusive, wait_until

RUNNER = "runner"
SERVER = "server"
IDLE_WATCH = "idle-watch"
DOWNLOAD = "model-download"
PATIENCE = 60
"""How many seconds running commands get to finish their page when the services stop."""


class Usage:
    def __init__(self, home: Home) -> None:
        self.home = home
        # The lock file contains the idle time-out of the last command, and its modification time says when that left.
        self.lock: Path = home.services / "usage.lock"
        self.kept_up: Path = home.services / "kept-up"
        self.stopper: Path = home.services / "stopper"
        """Names the process that is asking runs to stop."""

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

    def is_shutting_down(self) -> bool:
        return processes.find(read_state(self.stopper)) is not None

    def idle_time_is_up(self) -> bool:
        allowed = float(read_state(self.lock) or 0)
        return not self.kept_up.exists() and time.time() - self.lock.stat().st_mtime >= allowed


def shut_down(home: Home, patience: float) -> list[str]:
    usage = Usage(home)
    stopped = [name for name in (SERVER, RUNNER) if Daemon(home.path, name).stop(patience=patience)]
    asked: set[psutil.Process] = set()
    with lock_file(usage.lock) as descriptor:

        def everyone_left() -> bool:
            newcomers = usage.stoppable_processes() - asked
            if newcomers:
                write_state(usage.stopper, processes.identify(psutil.Process()))
            processes.send(list(newcomers), signal.SIGTERM)
            asked.update(newcomers)
            return try_exclusive(descriptor)

        if not wait_until(everyone_left, min(1, patience)):
            say(f"Waiting up to {patience:g} s for running commands to finish their page...")
            if not wait_until(everyone_left, patience):
                say("A command is still at work. Its unfinished page will be rolled back.")
        usage.kept_up.unlink(missing_ok=True)
        usage.stopper.unlink(missing_ok=True)
        # A run that has let go of the database may still be reporting to Prefect on its way out.
        wait_until(lambda: not any(map(processes.is_alive, asked)), min(5, patience))
        stopped += stop_servers(home)
        Daemon(home.path, DOWNLOAD).stop()
        Daemon(home.path, IDLE_WATCH).stop()
    return stopped


def stop_servers(home: Home) -> list[str]:
    """Stop Prefect and then PostgreSQL, in which Prefect keeps its state. Returns the names of those that ran."""
    stopped = ["Prefect"] if PrefectServer(home).daemon.stop(patience=15) else []
    return [*stopped, "PostgreSQL"] if Postgres(home).stop() else stopped
