"""Recognising a process again, and ending it."""

import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from slowwave.services.waiting import wait_until

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def identify(process: psutil.Process) -> str:
    """Its pid and when it began, since pids are used again."""
    if _BOOT_ID.exists():
        # Linux derives the creation time from the boot time, which moves whenever the clock is set.
        since_boot = process.create_time() - psutil.boot_time()
        return f"{process.pid} {since_boot:.2f} {_BOOT_ID.read_text().strip()}"
    return f"{process.pid} {process.create_time():.2f}"


def find(identity: str) -> psutil.Process | None:
    try:
        process = psutil.Process(int(identity.partition(" ")[0]))
        return process if identify(process) == identity and is_alive(process) else None
    except (ValueError, psutil.NoSuchProcess, psutil.AccessDenied):
        return None


def is_alive(process: psutil.Process) -> bool:
    # In a container with no init, the dead stay zombies for ever.
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def send(processes: Sequence[psutil.Process], request: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(request)


def stop_with_children(process: psutil.Process, request: signal.Signals, patience: float) -> None:
    """Ask the process, then the children that it left behind; kill whatever outlasts the patience."""
    family = [process]

    def parent_ended() -> bool:
        with suppress(psutil.NoSuchProcess):
            family.extend(child for child in process.children(recursive=True) if child not in family)
        return not is_alive(process)

    def all_ended() -> bool:
        return not any(map(is_alive, family))

    parent_ended()
    send([process], request)
    if wait_until(parent_ended, patience):
        send(family, signal.SIGTERM)
        wait_until(all_ended, patience)
    send(family, signal.SIGKILL)
    wait_until(all_ended, 10)
