"""Measure the CPU time of an uncached dry dream at 1,000 notes, against that at 100.

The workspace has been dreamt before. It is measured with nothing new, which needs no copy and no stage, and with one
new note. The time is that of the caller and of the dry run's process in PostgreSQL, which must be on this machine.
Prefect's server is not counted.

usage: python -m benchmarks.dry_runs
"""

import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import count
from statistics import median

import psutil

from benchmarks.first_dream import write_notes
from benchmarks.harness import BORN, COMMAND, command, lone_workspace_of
from slowwave import Workspace
from slowwave.store.access import open_database

_NIGHTS = 4  # the first ones fill MEMORY.md


def postmaster() -> psutil.Process:
    """Of a PostgreSQL on this machine."""
    with open_database() as connection:
        return psutil.Process(psutil.Process(connection.info.backend_pid).ppid())


def cpu_seconds(work: Callable[[], object], server: psutil.Process) -> float:
    """Of this process, of those that it runs, and of the connections to PostgreSQL that end meanwhile."""

    def so_far() -> float:
        time.sleep(0.2)  # for a connection's process to end, and Prefect's logs to be sent
        ended = (process.cpu_times() for process in (psutil.Process(), server))
        return time.process_time() + sum(times.children_user + times.children_system for times in ended)

    before = so_far()
    work()
    return so_far() - before


def costs(notes: int) -> dict[str, float]:
    with lone_workspace_of(0) as folder:
        write_notes(folder, notes)
        for night in range(_NIGHTS):
            Workspace(folder, now=BORN + timedelta(days=night)).dream(refresh=True)
        now, server, found = BORN + timedelta(days=_NIGHTS), postmaster(), {}
        in_process = partial(Workspace(folder, now=now).dream, dry_run=True, refresh=True)
        by_command = partial(command, COMMAND, "dream", "--dry-run", "--refresh", "-w", folder, "--now", now)
        days = count(_NIGHTS)  # A day's dry run is not in the cache of the day before.
        found["Nothing new, as the dream would go"] = median(
            cpu_seconds(partial(Workspace(folder, now=BORN + timedelta(next(days))).dream, dry_run=True), server)
            for _ in range(3)
        )
        for case in ("Every stage on nothing new", "One new note"):
            found[f"{case}, in process"] = median(cpu_seconds(in_process, server) for _ in range(7))
            found[f"{case}, by the command"] = cpu_seconds(by_command, server)
            (folder / "memory/new.md").write_text("- The side gate is always locked at dusk.\n")
    return found


if __name__ == "__main__":
    small, large = costs(100), costs(1000)
    for way in small:
        print(f"{way}: {large[way]:.2f} s against {small[way]:.2f} s; {large[way] / small[way]:.2f} times")
