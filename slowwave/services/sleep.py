"""Frees the memory of Prefect's server and of the runner between dreams.

Each of the two replaces itself with a small process that only waits, and that later becomes the real one again. So
their process ids stay, and Prefect's port never closes: a client only finds its first request slow.
"""

import hashlib
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil

from slowwave.home import Home
from slowwave.services import processes, runner
from slowwave.services.postgres import Postgres
from slowwave.services.prefect_server import COMMAND, PrefectServer
from slowwave.services.processes import python_calling

SLEEP_SIGNAL = signal.SIGUSR1
"""The runner sends this to Prefect's server."""

_POLICY_FILE = "slowwave.toml"  # `policy` has this name too, but importing it would double this process's size.
_POLL_SECONDS = 1
_SECONDS_BETWEEN_COMPARISONS = 5


def sleep_as_server(home: Home, listener: socket.socket) -> NoReturn:
    """Replace Prefect's server with a process that holds its socket until somebody connects."""
    signal.signal(SLEEP_SIGNAL, signal.SIG_IGN)
    PrefectServer(home).record_sleep()
    listener.set_inheritable(True)
    os.execv(sys.executable, [*python_calling(__name__, "await_client"), str(home.path), str(listener.fileno())])


def await_client() -> None:
    home, descriptor = Home(Path(sys.argv[1])), sys.argv[2]
    select.select([int(descriptor)], [], [])
    PrefectServer(home).record_use()
    os.execv(sys.executable, [*COMMAND, str(home.path), descriptor])


def sleep_as_runner(home: Home, until: float, last_use: float, workspaces: str) -> NoReturn:
    """Put Prefect's server to sleep, and replace the runner with a process that waits.

    It wakes at the time `until`, or once the server's `last_use` or the `workspaces_digest` differs from the given one.
    """
    if server := PrefectServer(home).daemon.process():
        processes.send([server], SLEEP_SIGNAL)
    arguments = map(str, [home.path, until, last_use, workspaces])
    os.execv(sys.executable, [*python_calling(__name__, "await_work"), *arguments])


def await_work() -> None:
    home, until, last_use, workspaces = Home(Path(sys.argv[1])), float(sys.argv[2]), float(sys.argv[3]), sys.argv[4]
    server, changed = PrefectServer(home), threading.Event()
    psutil.wait_procs(psutil.Process().children(), timeout=5)  # The runner's helpers end now, and must be reaped.
    # In a thread, so that a mount that hangs cannot make the dreams late.
    threading.Thread(target=_await_change, args=[home, workspaces, changed.set], daemon=True).start()
    # The wall clock is polled, since a timer would stand still while the machine is suspended.
    while time.time() < until and server.last_use() == last_use and server.daemon.is_running():
        if changed.wait(_POLL_SECONDS):
            break
    os.execv(sys.executable, runner.COMMAND)


def workspaces_digest(home: Home) -> str:
    """Return a hash that changes when a workspace is added or removed, or a policy or the settings are edited."""
    import psycopg

    with psycopg.connect(Postgres(home).url(), connect_timeout=20) as connection:
        rows = connection.execute("SELECT folder, name, scheduled, policy FROM workspaces ORDER BY id").fetchall()
    paths = [home.settings_file, *(Path(row[0], _POLICY_FILE) for row in rows if row[0])]
    return hashlib.sha256(ascii([rows, *map(_changed_at, paths)]).encode()).hexdigest()


def _await_change(home: Home, workspaces: str, announce: Callable[[], None]) -> None:
    try:
        while workspaces_digest(home) == workspaces:
            time.sleep(_SECONDS_BETWEEN_COMPARISONS)
    finally:
        announce()  # Also after an error: PostgreSQL may have died, and the runner starts it again.


def _changed_at(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_ctime_ns
    return None
