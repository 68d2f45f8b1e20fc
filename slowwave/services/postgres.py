"""The local PostgreSQL server, on a Unix socket that only the home's owner can use."""

import hashlib
import os
import re
import shutil
import signal
import stat
import time
from contextlib import suppress
from pathlib import Path

import psutil

from slowwave.errors import ServiceError
from slowwave.home import Home, read_state, write_state
from slowwave.services import cluster, processes, programs
from slowwave.services.account import Account, database_account, own_account
from slowwave.services.cluster import ENVIRONMENT, ROLE
from slowwave.services.daemon import Daemon
from slowwave.services.processes import one_at_a_time, say, wait_until

_PORT = 5432  # Only a part of the socket's name: nothing listens on the network.
_SOCKET = f".s.PGSQL.{_PORT}"
# A socket's path ends at about 100 bytes, and its folder must stand unquoted in a URL.
_USABLE_SOCKET_FOLDER = re.compile(r"[A-Za-z0-9_./-]{1,85}")
_RECOVERY_SECONDS = 600

# These are given on the command line, where no configuration file overrides them.
_PRIVACY = {
    "listen_addresses": "",
    "unix_socket_permissions": "0700",
    # An error's own message can quote a value, so errors go to the client alone.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_statement": "none",
    "log_checkpoints": "off",
}


class Postgres:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.daemon = Daemon(home.path, "postgres")
        self.folder = home.path / "postgres"
        self.data_folder = self.folder / "data"
        self.socket_folder = self.folder / "socket"
        if not _USABLE_SOCKET_FOLDER.fullmatch(str(self.socket_folder)):
            digest = hashlib.sha256(bytes(home.path)).hexdigest()[:16]
            self.socket_folder = Path(f"/tmp/slowwave-{os.geteuid()}-{digest}")

    def url(self, database: str = "slowwave", scheme: str = "postgresql") -> str:
        return f"{scheme}://{ROLE}@/{database}?host={self.socket_folder}&port={_PORT}"

    def is_ready(self) -> bool:
        return self.daemon.is_running() and self._status() == "ready" and self._has_socket()

    def ensure_running(self, programs_folder: Path) -> None:
        if self.is_ready():
            return
        with one_at_a_time(self.daemon.file("lock")):
            self._adopt_stray_server()
            if not self._await_ready():
                self.stop()
                self._start(programs_folder)

    def stop(self) -> bool:
        self._adopt_stray_server()
        # SIGINT is the fast shutdown: it ends open sessions and writes a checkpoint.
        stopped = self.daemon.stop(signal.SIGINT, patience=120)
        if stopped:
            shutil.rmtree(self.socket_folder, ignore_errors=True)
        return stopped

    def _start(self, programs_folder: Path) -> None:
        cluster.settle_upgrade(self.data_folder)
        account = database_account(self.data_folder)
        self._prepare_folders(account)
        self._upgrade(programs_folder, account)
        binaries = programs.ensure_installed(programs_folder, self._version())
        account.check_reaches(binaries, "SLOWWAVE_PROGRAMS_FOLDER")
        say("Starting PostgreSQL in the background; `slowwave down` stops it.")
        if not self.data_folder.exists():
            cluster.create_cluster(self.data_folder, binaries, account)
        options = {
            **_PRIVACY,
            **self._write_access_rules(account),
            "port": _PORT,
            "unix_socket_directories": self.socket_folder,
        }
        command: list[str | Path] = [binaries / "postgres", "-D", self.data_folder]
        command += [f"--{name}={value}" for name, value in options.items()]
        for _ in range(20):
            # No server is alive, but PostgreSQL would take a zombie or a reused pid for one.
            (self.data_folder / "postmaster.pid").unlink(missing_ok=True)
            (self.socket_folder / f"{_SOCKET}.lock").unlink(missing_ok=True)
            self.daemon.start(command, ENVIRONMENT, account)
            if self._await_ready():
                return
            # The sessions of a killed server take a moment to notice.
            if "pre-existing shared memory block" not in self.daemon.log_tail():
                break
            time.sleep(0.5)
        raise ServiceError(f"PostgreSQL did not start. {self.daemon.log_tail()}")

    def _version(self) -> int:
        return cluster.version_of(self.data_folder) if self.data_folder.exists() else programs.VERSION

    def _upgrade(self, programs_folder: Path, account: Account) -> None:
        """Upgrade a cluster of an earlier version. If that fails, it runs as it is, and a later day tries again."""
        version, tried = self._version(), self.daemon.file("upgrade-tried")
        was_shut_down = not (self.data_folder / "postmaster.pid").exists()  # pg_upgrade refuses a crashed cluster.
        if version >= programs.VERSION or not was_shut_down or read_state(tried) == (today := time.strftime("%F")):
            return
        write_state(tried, today)
        say(f"Upgrading the database from PostgreSQL {version} to {programs.VERSION}...")
        try:
            old, new = (programs.ensure_installed(programs_folder, each) for each in (version, programs.VERSION))
            cluster.upgrade_cluster(self.data_folder, old, new, account)
        except ServiceError as error:
            say(f"{error}\nThe database stays on PostgreSQL {version} for now, and works as before.")

    def _await_ready(self) -> bool:
        def settled() -> bool:
            return not self.daemon.is_running() or self._status() == "ready"

        if not wait_until(settled, _RECOVERY_SECONDS):
            raise ServiceError(f"PostgreSQL is not ready yet; try again later. {self.daemon.log_tail()}")
        return self.is_ready()

    def _prepare_folders(self, account: Account) -> None:
        if self.home.is_managed():
            account.admit(self.home.path)
        account.check_reaches(self.home.path, "SLOWWAVE_HOME")
        account.admit(self.home.private_folder(self.folder.name))
        self.socket_folder.mkdir(mode=0o700, exist_ok=True)
        found = self.socket_folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid not in (account.uid, os.geteuid()):
            raise ServiceError(
                f"{self.socket_folder} is meant for PostgreSQL's socket, but someone else made it. Remove it."
            )
        account.give(self.socket_folder)

    def _write_access_rules(self, account: Account) -> dict[str, Path]:
        """Write the peer authentication rules, which admit only the home's owner, and return the files' paths."""
        rules = {
            "hba_file": "local all all peer map=owner\n",
            "ident_file": f'owner "{own_account().name}" {ROLE}\n',
        }
        files = {option: self.folder / f"{option}.conf" for option in rules}
        for option, path in files.items():
            write_state(path, rules[option])
            account.admit(path)
        return files

    def _adopt_stray_server(self) -> None:
        """Use PostgreSQL's own pid file to find a running server for which slowwave has no pid file."""
        with suppress(ValueError, psutil.NoSuchProcess, psutil.AccessDenied):
            process = psutil.Process(int(self._postmaster_line(0)))
            if processes.is_alive(process) and f" -D {self.data_folder} " in " ".join(process.cmdline()):
                self.daemon.adopt(process)

    def _has_socket(self) -> bool:
        return (self.socket_folder / _SOCKET).is_socket()

    def _status(self) -> str:
        return self._postmaster_line(7)

    def _postmaster_line(self, number: int) -> str:
        lines = read_state(self.data_folder / "postmaster.pid").split("\n")
        return lines[number].strip() if number < len(lines) else ""
