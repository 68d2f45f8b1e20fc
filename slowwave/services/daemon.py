"""A named background process that outlives the command that started it."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from slowwave.home import Home, read_state, write_state
from slowwave.services import processes
from slowwave.services.account import Account

# The shell exits at once, so the daemon is not the caller's child and is not stopped along with it.
_DETACH = ["/bin/sh", "-c", '"$@" >&2 & echo $!', "sh"]


@dataclass(frozen=True)
class Daemon:
    home: Path
    name: str

    @property
    def log_file(self) -> Path:
        return Home(self.home).services / f"{self.name}.log"

    @property
    def pid_file(self) -> Path:
        return Home(self.home).services / f"{self.name}.pid"

    def process(self) -> psutil.Process | None:
        """Return the running process, or None if it has ended or its pid now belongs to another process."""
        return processes.find(read_state(self.pid_file))

    def is_running(self) -> bool:
        return self.process() is not None

    def start(
        self,
        command: Sequence[str | Path],
        environment: Mapping[str, str] | None = None,
        account: Account | None = None,
    ) -> None:
        """Start the process and return at once. To avoid a race, hold `one_at_a_time` around `is_running` and this."""
        Home(self.home).private_folder("services")
        with suppress(FileNotFoundError):
            self.log_file.replace(self.log_file.with_suffix(".previous.log"))
        with open(self.log_file, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            shell = subprocess.run(
                [*_DETACH, *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd="/",
                env=environment,
                umask=0o077,
                start_new_session=True,
                check=True,
                **(account.process_options() if account else {}),
            )
        with suppress(psutil.NoSuchProcess):  # It failed at once; the log says why.
            self.adopt(psutil.Process(int(shell.stdout)))

    def adopt(self, process: psutil.Process) -> None:
        write_state(self.pid_file, processes.identify(process))

    def stop(self, request: signal.Signals = signal.SIGTERM, patience: float = 30) -> bool:
        """Stop the process and its children, by force after `patience` seconds. Returns False if it was not running."""
        process = self.process()
        if process:
            processes.stop_with_children(process, request, patience)
        self.pid_file.unlink(missing_ok=True)
        return process is not None

    def log_tail(self) -> str:
        """Return the last lines of the process's log, for an error message."""
        lines = read_state(self.log_file).strip().splitlines()[-5:]
        return "\n".join([f"The end of {self.log_file}:", *lines])
