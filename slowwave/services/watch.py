"""The small background process that stops the servers once nobody uses them, and notices an upgrade."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from slowwave import release
from slowwave.home import Home
from slowwave.services import autostart, processes
from slowwave.services.daemon import Daemon
from slowwave.services.postgres import Postgres
from slowwave.services.prefect_server import PrefectServer
from slowwave.services.processes import lock_file, python_calling, try_exclusive
from slowwave.services.usage import IDLE_WATCH, RUNNER, SERVER, Usage, stop_servers

_SECONDS_BETWEEN_UPGRADE_CHECKS = 60


def ensure_watching(home: Home) -> None:
    """Start the process that runs `main`, unless it is running."""
    Daemon(home.path, IDLE_WATCH).ensure_started([*python_calling(__name__), home.path])


def main() -> None:
    home = Home(Path(sys.argv[1]))
    watch = Daemon(home.path, IDLE_WATCH)
    daemons = [Daemon(home.path, SERVER), Daemon(home.path, RUNNER), PrefectServer(home).daemon, Postgres(home).daemon]
    seen: dict[Daemon, psutil.Process] = {}
    digest, next_check = "", time.monotonic()
    try:
        with lock_file(Usage(home).lock) as first:
            while os.path.samestat(os.fstat(first), Usage(home).lock.stat()):
                seen |= {daemon: process for daemon in daemons if (process := daemon.process())}
                if _stop_if_idle(home, watch, daemons):
                    return
                if time.monotonic() >= next_check:
                    digest = _restart_after_upgrade(home, digest)
                    next_check = time.monotonic() + _SECONDS_BETWEEN_UPGRADE_CHECKS
                time.sleep(1)
    except FileNotFoundError:
        pass
    # The home was deleted along with its pid files, so `down` could no longer find these servers. Stop them now.
    for daemon in daemons:
        if daemon in seen:
            request = signal.SIGINT if daemon.name == "postgres" else signal.SIGTERM
            processes.stop_with_children(seen[daemon], request, patience=10)


def _stop_if_idle(home: Home, watch: Daemon, daemons: list[Daemon]) -> bool:
    usage = Usage(home)
    with lock_file(usage.lock) as descriptor:
        if not try_exclusive(descriptor):
            os.utime(descriptor)  # Record the use here, since a command that is killed cannot record when it left.
            return False
        if any(daemon.is_running() for daemon in daemons) and not usage.idle_time_is_up():
            return False
        stop_servers(home)
        # Do this while the lock is held, so that the next command starts a new watcher.
        watch.pid_file.unlink(missing_ok=True)
        return True


def _restart_after_upgrade(home: Home, earlier_digest: str) -> str:
    """Restart outdated services, once the installed files have stopped changing. Returns the files' digest."""
    release.code_digest.cache_clear()
    with suppress(OSError):  # An installer is replacing the files.
        if release.code_digest() == earlier_digest:
            autostart.restart_if_outdated(home, wait=False)
        return release.code_digest()
    return ""
