"""Stopping the services without cutting a page short."""

import signal

import psutil

from slowwave.home import Home
from slowwave.services import processes
from slowwave.services.daemon import Daemon
from slowwave.services.postgres import Postgres
from slowwave.services.prefect_server import PrefectServer
from slowwave.services.usage import Usage
from slowwave.services.waiting import lock_file, say, try_exclusive, wait_until

RUNNER = "runner"
IDLE_WATCH = "idle-watch"


def shut_down(home: Home, patience: float) -> list[str]:
    usage = Usage(home)
    stopped = [RUNNER] if Daemon(home.path, RUNNER).stop(patience=patience) else []
    asked: set[psutil.Process] = set()
    with lock_file(usage.lock) as descriptor:

        def everyone_left() -> bool:
            newcomers = usage.stoppable_processes() - asked
            processes.send(list(newcomers), signal.SIGTERM)
            asked.update(newcomers)
            return try_exclusive(descriptor)

        if not wait_until(everyone_left, min(1, patience)):
            say(f"Waiting up to {patience:g} s for running commands to finish their page...")
            if not wait_until(everyone_left, patience):
                say("A command is still at work. Its unfinished page will be rolled back.")
        usage.kept_up.unlink(missing_ok=True)
        # A run that has let go of the database may still be reporting to Prefect on its way out.
        wait_until(lambda: not any(map(processes.is_alive, asked)), min(5, patience))
        stopped += stop_servers(home)
        Daemon(home.path, IDLE_WATCH).stop()
    return stopped


def stop_servers(home: Home) -> list[str]:
    """Prefect first: it keeps its state in PostgreSQL."""
    stopped = ["Prefect"] if PrefectServer(home).daemon.stop(patience=15) else []
    return [*stopped, "PostgreSQL"] if Postgres(home).stop() else stopped
