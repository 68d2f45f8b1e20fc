"""Starts and watches the runner, the background process that carries out scheduled runs."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from slowwave.errors import ServiceError
from slowwave.home import Home
from slowwave.services.daemon import Daemon
from slowwave.services.processes import one_at_a_time, say, wait_until
from slowwave.services.usage import RUNNER

if TYPE_CHECKING:
    from slowwave.settings import Settings

_COMMAND = [sys.executable, "-P", "-u", "-c", "from slowwave.deployments.runner import main; main()"]


def ensure_running(settings: Settings, client_environment: Mapping[str, str]) -> None:
    daemon = Daemon(settings.home, RUNNER)
    with one_at_a_time(daemon.file("lock")):
        if not daemon.is_running():
            say("Starting the runner...")
            daemon.start(_COMMAND, _environment(settings) | dict(client_environment))
        daemon.wait_for_start("The runner", daemon.has_been_ready)


def follow(home: Path) -> None:
    """Pass the runner's log on to stderr, until `down`, SIGTERM or Ctrl-C. Raises if the runner dies."""
    daemon, ending = Daemon(home, RUNNER), threading.Event()
    for request in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(request, lambda number, frame: ending.set())
    with daemon.log_file.open(errors="replace") as log:
        while daemon.is_running() and not ending.wait(0.5):
            print(log.read(), end="", file=sys.stderr, flush=True)
    # `down` removes the pid file; a runner that died leaves it.
    if not ending.is_set() and not wait_until(lambda: not daemon.pid_file.exists(), 5):
        raise ServiceError(f"The runner died. {daemon.log_tail()}")


def portable_environment(settings: Settings) -> dict[str, str]:
    """Return the environment with slowwave's path variables made absolute, since a daemon runs in another folder."""
    folders = {f"SLOWWAVE_{name.upper()}": str(value) for name, value in settings if isinstance(value, Path)}
    return {**os.environ, **{name: path for name, path in folders.items() if name in os.environ}}


def _environment(settings: Settings) -> dict[str, str]:
    """Return the runner's environment, which unlike a command's has Prefect's console log switched on."""
    # Prefect makes `runner_storage` in the temporary folder. In a shared one, the first user would shut out the rest.
    private = str(Home(settings.home).services.absolute())
    aloud = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "INFO", "PREFECT_INTERNAL_LOGGING_LEVEL": "ERROR"}
    return {**portable_environment(settings), "TMPDIR": private, **aloud}
