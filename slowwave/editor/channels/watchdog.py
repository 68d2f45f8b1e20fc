"""Ends an editor's command with all that it started, even if slowwave itself is killed.

Run as a program, it reads the command's process id from stdin, and ends the command when stdin closes. The system
closes that pipe however slowwave ends. It imports nothing of slowwave's, so that it starts quickly.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil


def end_command(pid: int) -> None:
    """Kill the process group that `pid` leads, and the descendants that have left it."""
    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(pid).children(recursive=True)
    with suppress(ProcessLookupError, PermissionError):  # None is left, or none that is ours to end.
        os.killpg(pid, signal.SIGKILL)
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()


if __name__ == "__main__" and (given := sys.stdin.read()):
    end_command(int(given))
