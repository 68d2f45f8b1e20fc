"""Chooses the system account that runs PostgreSQL, which refuses to run as root."""

import os
import pwd
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slowwave.errors import InputError, ServiceError

# In order of preference: an account that fewer other programs share is safer.
_CANDIDATES = ("slowwave", "postgres", "nobody")


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int

    @property
    def is_borrowed(self) -> bool:
        return self.uid != os.geteuid()

    def process_options(self) -> dict[str, Any]:
        """Return the arguments that `subprocess` needs to run a program as this account."""
        return {"user": self.uid, "group": self.gid, "extra_groups": []} if self.is_borrowed else {}

    def give(self, path: Path) -> None:
        if self.is_borrowed:
            os.chown(path, self.uid, self.gid, follow_symlinks=False)

    def admit(self, path: Path) -> None:
        """Restrict a path to its owner, but let this account pass through it (a folder) or read it (a file)."""
        private, shared = (0o700, 0o710) if path.is_dir() else (0o600, 0o640)
        if self.is_borrowed:
            os.chown(path, -1, self.gid)
        path.chmod(shared if self.is_borrowed else private)

    def check_reaches(self, folder: Path, variable: str) -> None:
        if not self.is_borrowed or self._can_enter(folder):
            return
        closed = next(step for step in (*reversed(folder.parents), folder) if not self._can_enter(step))
        raise InputError(
            f"PostgreSQL refuses to run as root, so it runs as '{self.name}', who cannot reach {folder}: "
            f"{closed} is closed to that user. Set {variable} to a new folder that every user can reach, "
            "such as /var/lib/slowwave, or set SLOWWAVE_DATABASE_URL to a server of your own."
        )

    def _can_enter(self, folder: Path) -> bool:
        command = ["/bin/sh", "-c", 'test -x "$1"', "sh", str(folder)]
        return subprocess.run(command, cwd="/", check=False, **self.process_options()).returncode == 0


def own_account() -> Account:
    return _by_id(os.geteuid())


def database_account(data_folder: Path) -> Account:
    if os.geteuid() != 0:
        return own_account()
    if data_folder.exists():
        if owner := data_folder.stat().st_uid:
            return _by_id(owner)
        raise ServiceError(
            f"{data_folder} belongs to root, as whom PostgreSQL refuses to run. "
            "Give it to an unprivileged user with `chown -R`."
        )
    for name in _CANDIDATES:
        with suppress(KeyError):
            return _by_id(pwd.getpwnam(name).pw_uid)
    raise ServiceError("PostgreSQL refuses to run as root. Add a user for it: `useradd --system slowwave`.")


def _by_id(uid: int) -> Account:
    try:
        entry = pwd.getpwuid(uid)
    except KeyError:
        raise ServiceError(
            f"PostgreSQL needs a named user, and user id {uid} has no name. "
            "Add it to /etc/passwd, or set SLOWWAVE_DATABASE_URL to a server of your own."
        ) from None
    return Account(entry.pw_name, entry.pw_uid, entry.pw_gid)
