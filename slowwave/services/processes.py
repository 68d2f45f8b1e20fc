"""Helpers for identifying, stopping and waiting for other processes, and for file locks."""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def identify(process: psutil.Process) -> str:
    """Return a string that identifies a process by its pid and start time, since pids are reused."""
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


def lasting_path() -> str:
    """Return PATH with its folders resolved, since version managers add links that last for only one shell."""
    folders = (os.path.realpath(folder) for folder in os.get_exec_path() if folder.startswith("/"))
    return os.pathsep.join(dict.fromkeys(folders))


def is_alive(process: psutil.Process) -> bool:
    # In a container with no init process, dead processes stay zombies for ever.
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def send(processes: Sequence[psutil.Process], request: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(request)


def stop_with_children(process: psutil.Process, request: signal.Signals, patience: float) -> None:
    """Signal a process to stop, then its remaining children, and kill any that outlast `patience` seconds."""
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


def python_calling(module: str, function: str = "main") -> list[str]:
    """Return the command that calls a module's function in a new Python, which imports nothing from its folder."""
    return [sys.executable, "-P", "-u", "-c", f"from {module} import {function}; {function}()"]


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
    """Open a file for `flock`, and yield its descriptor. The kernel drops the lock if its holder dies."""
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
            say("Waiting for another slowwave command that is starting or stopping the services...")
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
