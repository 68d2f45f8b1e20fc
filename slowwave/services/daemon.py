"""A named background process that outlives the command that started it."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from slowwave.errors import ServiceError
from slowwave.home import Home, read_state, write_state
from slowwave.services import processes
from slowwave.services.account import Account

START_SECONDS = 300
# The shell exits at once, so the daemon is not the caller's child and is not stopped along with it.
_DETACH = ["/bin/sh", "-c", '"$@" >&2 & echo $!', "sh"]


@dataclass(frozen=True)
class Daemon:
    home: Path
    name: str

    def file(self, suffix: str) -> Path:
        """Return the path of one of the process's state files."""
        return Home(self.home).services / f"{self.name}.{suffix}"

    @property
    def log_file(self) -> Path:
        return self.file("log")

    @property
    def pid_file(self) -> Path:
        return self.file("pid")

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

    def ensure_started(self, command: Sequence[str | Path]) -> None:
        """Start the process unless it is running."""
        if not self.is_running():
            with processes.one_at_a_time(self.file("lock")):
                if not self.is_running():
                    self.start(command)

    def wait_for_start(self, title: str, is_ready: Callable[[], object]) -> None:
        """Wait until the process is ready. If it ends or takes too long, stop it and raise ServiceError."""
        processes.wait_until(lambda: is_ready() or not self.is_running(), START_SECONDS)
        if not is_ready():
            self.stop()
            raise ServiceError(f"{title} did not start. {self.log_tail()}")

    def record_ready(self, process: psutil.Process) -> None:
        write_state(self.file("ready"), processes.identify(process))

    def forget_ready(self) -> None:
        self.file("ready").unlink(missing_ok=True)

    def has_been_ready(self) -> bool:
        """Return whether the running process has finished starting, so that its silence now is not a slow start."""
        return processes.find(read_state(self.file("ready"))) is not None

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
