"""The user service that starts slowwave after a reboot, under systemd or launchd.

Its file names only the program, the home and PATH. Other variables may be secret, so `Startup` keeps them.
"""

import os
import plistlib
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from slowwave import files
from slowwave.errors import ServiceError
from slowwave.home import Home
from slowwave.services.account import own_account
from slowwave.services.autostart import PROGRAM
from slowwave.services.processes import lasting_path, wait_until
from slowwave.text import digest, one_line

_SECONDS_TO_STOP = 180
_SECONDS_BEFORE_RESTART = 30
_SECONDS_FOR_USER_MANAGER = 5

_UNIT = """\
# Written by `slowwave connect`, and removed by `slowwave uninstall`.
[Unit]
Description=slowwave, nightly upkeep of an agent's memory
StartLimitIntervalSec=0

[Service]
ExecStart={command}
Restart=on-failure
RestartSec={restart}
# Only the main process is signalled, so that it can let a page finish before it stops the servers.
KillMode=mixed
TimeoutStopSec={stop}

[Install]
WantedBy=default.target
"""


@dataclass(frozen=True)
class UserService(ABC):
    home: Home
    when: ClassVar[str]
    """When the manager starts the service, as the end of a sentence."""

    @property
    def name(self) -> str:
        """Return a name that differs for each home, so that several can run side by side."""
        return f"slowwave-{digest(str(self.home.path))[:8]}"

    @property
    @abstractmethod
    def file(self) -> Path: ...

    def is_current(self) -> bool:
        """Return whether the service is installed, and runs this installation of slowwave."""
        return self._spelling(sys.executable) in (files.read_bytes(self.file) or b"")

    def install(self) -> None:
        """Write the file, and have the manager start it now and after each reboot. A failure leaves no new file."""
        earlier = files.read_bytes(self.file)
        files.write_file(self.file, self._content(), replacing=earlier)
        try:
            self._enable()
        except ServiceError:
            if earlier is None:
                self.file.unlink()
            raise

    @abstractmethod
    def start(self) -> bool:
        """Have the manager run the service, unless it does already. Returns whether it agreed."""

    @abstractmethod
    def remove(self) -> None:
        """Stop the service and delete its file. It works even if the manager cannot be reached."""

    @abstractmethod
    def start_before_login(self) -> str | None:
        """Let the service run while its owner is logged out. If that cannot be done, return what to tell them."""

    @abstractmethod
    def _enable(self) -> None: ...

    @abstractmethod
    def _content(self) -> bytes: ...

    @abstractmethod
    def _spelling(self, word: str) -> bytes:
        """Return a word of the command as the file has it."""

    def _command(self) -> list[str]:
        # The program is an argument of `env`, since systemd refuses a program whose path has a quote or a backslash.
        variables = [f"SLOWWAVE_HOME={self.home.path}", f"PATH={lasting_path()}"]
        return ["/usr/bin/env", *variables, *PROGRAM, "autostart", "--foreground"]


class Systemd(UserService):
    when = "at boot, for which lingering is turned on"

    @property
    def file(self) -> Path:
        # Not XDG_CONFIG_HOME: a shell's value of it does not reach the manager.
        return Path.home() / ".config/systemd/user" / f"{self.name}.service"

    def start(self) -> bool:
        return self._systemctl("start", self.file.name) is None

    def remove(self) -> None:
        self._systemctl("disable", "--now", self.file.name)
        (self.file.parent / "default.target.wants" / self.file.name).unlink(missing_ok=True)
        self.file.unlink(missing_ok=True)
        self._systemctl("daemon-reload")

    def start_before_login(self) -> str | None:
        user = own_account().name
        if fault := _fault_of("loginctl", "--no-ask-password", "enable-linger", user):
            return f"slowwave runs only while you are logged in ({fault}). Run `sudo loginctl enable-linger {user}`."
        return None

    def _enable(self) -> None:
        # For a user with no session, such as root under sudo, lingering has only just started the manager.
        wait_until(lambda: self._systemctl("daemon-reload") is None, _SECONDS_FOR_USER_MANAGER)
        if fault := self._systemctl("enable", "--now", self.file.name):
            raise ServiceError(fault)

    def _content(self) -> bytes:
        command = b" ".join(map(self._spelling, self._command())).decode()
        return _UNIT.format(command=command, restart=_SECONDS_BEFORE_RESTART, stop=_SECONDS_TO_STOP).encode()

    def _spelling(self, word: str) -> bytes:
        escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%", "$": "$$"})
        return f'"{word.translate(escapes)}"'.encode()

    def _systemctl(self, *arguments: str) -> str | None:
        return _fault_of("systemctl", "--user", *arguments)


class Launchd(UserService):
    when = "when you log in"

    @property
    def file(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{self.name}.plist"

    def start(self) -> bool:
        return _fault_of("launchctl", "kickstart", f"{self._domain}/{self.name}") is None

    def remove(self) -> None:
        _fault_of("launchctl", "bootout", f"{self._domain}/{self.name}")
        self.file.unlink(missing_ok=True)

    def start_before_login(self) -> str | None:
        return "macOS starts slowwave when you log in. On a Mac that is left alone, turn on automatic login."

    @property
    def _domain(self) -> str:
        return f"gui/{os.geteuid()}"

    def _enable(self) -> None:
        # Bootstrapping fails if the job is loaded already. launchd then reads the new file at the next login.
        if (fault := _fault_of("launchctl", "bootstrap", self._domain, str(self.file))) and not self.start():
            raise ServiceError(fault)

    def _content(self) -> bytes:
        job = {
            "Label": self.name,
            "ProgramArguments": self._command(),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": _SECONDS_BEFORE_RESTART,
            "ExitTimeOut": _SECONDS_TO_STOP,
            "StandardErrorPath": str(self.home.services / "service.log"),
        }
        return plistlib.dumps(job)

    def _spelling(self, word: str) -> bytes:
        return plistlib.dumps(word).partition(b'<plist version="1.0">')[2].partition(b"</plist>")[0].strip()


def available(home: Home) -> UserService | None:
    """Return the service for this machine's manager, or None if none is running, as in most containers."""
    if _fault_of("systemctl", "show", "--property=Version") is None:
        return Systemd(home)
    return Launchd(home) if shutil.which("launchctl") else None


def installed(home: Home) -> UserService | None:
    """Return the home's service if its file exists. No manager is asked."""
    return next((service for service in (Systemd(home), Launchd(home)) if os.path.lexists(service.file)), None)


def _fault_of(*command: str) -> str | None:
    """Run a manager's command. Return what went wrong, or None if it succeeded."""
    # `systemctl --user` finds the manager through this variable, which sudo and cron do not set.
    environment = {"XDG_RUNTIME_DIR": f"/run/user/{os.geteuid()}", **os.environ}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env=environment,
            timeout=_SECONDS_TO_STOP + 30,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{command[0]}: {error}"
    cause = one_line(done.stderr).rstrip(".") or f"exit status {done.returncode}"
    return f"{command[0]}: {cause}" if done.returncode else None
