"""The small process that `up --foreground` becomes once the services run. A service manager watches and signals it."""

import os
import signal
import sys
import threading
from pathlib import Path
from typing import NoReturn

import psutil

from slowwave.home import Home
from slowwave.services.daemon import Daemon
from slowwave.services.processes import one_at_a_time, python_calling, say
from slowwave.services.startup import Startup
from slowwave.services.usage import PATIENCE, RUNNER, shut_down

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def take_over(home: Path) -> NoReturn:
    """Replace this process with `main`, which frees the memory of the command line's libraries."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)  # A signal stays pending until `main` can handle it.
    os.execv(sys.executable, [*python_calling(__name__), str(home)])


def main() -> None:
    """Stay until `down` or a signal, and then stop the services. Exit with status 1 if the runner has died."""
    home, signalled = Home(Path(sys.argv[1])), threading.Event()
    for request in _STOP_SIGNALS:
        signal.signal(request, lambda number, frame: signalled.set())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    startup, runner = Startup(home), Daemon(home.path, RUNNER)
    Daemon(home.path, "foreground").adopt(psutil.Process())
    while True:
        _relay_log(runner, signalled)
        with one_at_a_time(startup.lock):  # This waits for a `down` or an upgrade that is under way.
            if not startup.wanted.exists():
                return
            if signalled.is_set():
                startup.wanted.unlink()
                shut_down(home, PATIENCE)
                return
            if not runner.is_running():
                say(f"error: The runner died. {runner.log_tail()}")
                shut_down(home, PATIENCE)
                sys.exit(1)


def _relay_log(runner: Daemon, signalled: threading.Event) -> None:
    """Copy the runner's log to stderr, until that runner ends or a signal comes."""
    process = runner.process()
    with runner.log_file.open(errors="replace") as log:
        while process and runner.process() == process and not signalled.wait(0.5):
            print(log.read(), end="", file=sys.stderr, flush=True)
