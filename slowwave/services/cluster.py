"""Creates PostgreSQL's data folder, and upgrades one that an earlier major version made.

Both work in a folder with a temporary name and then rename it, so a data folder that exists is complete.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from slowwave.errors import ServiceError
from slowwave.home import read_state
from slowwave.services.account import Account

ROLE = "slowwave"
# None of the caller's PG* or locale variables may reach the server.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "TZ": "UTC"}

# Sized for a million memories. Written to postgresql.conf, so ALTER SYSTEM can change them.
_TUNING = {
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "512MB",
    "autovacuum_work_mem": "64MB",
    "max_wal_size": "4GB",
    "max_connections": "200",
    "random_page_cost": "1.1",
    "jit": "off",
    # A container's /dev/shm is too small for a parallel index build.
    "dynamic_shared_memory_type": "sysv" if sys.platform == "linux" else "posix",
}

# lower() follows the built-in provider, but pg_trgm asks the C library what a letter is.
_LOCALE = [
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    f"--lc-ctype={'en_US.UTF-8' if sys.platform == 'darwin' else 'C.UTF-8'}",
]


def version_of(data_folder: Path) -> int:
    """Return the major version of PostgreSQL that the cluster needs."""
    if not (version := read_state(data_folder / "PG_VERSION").strip()).isdecimal():
        raise ServiceError(f"{data_folder} is damaged: it has no PG_VERSION. Move it away, and restore a backup.")
    return int(version)


def create_cluster(data_folder: Path, binaries: Path, account: Account) -> None:
    draft = _new_draft(data_folder, binaries, account)
    _run(
        [binaries / "postgres", "--single", "-D", draft, "-c", "exit_on_error=on", "postgres"],
        account,
        script="CREATE DATABASE slowwave\nCREATE DATABASE prefect\n",
    )
    draft.rename(data_folder)


def upgrade_cluster(data_folder: Path, old_binaries: Path, binaries: Path, account: Account) -> None:
    """Copy a stopped cluster into the new version's format with pg_upgrade. A failure leaves it as it was."""
    # PostgreSQL 17 made clusters without checksums, and pg_upgrade needs the two to agree.
    draft = _new_draft(data_folder, binaries, account, "--no-data-checksums")
    try:
        # This folder is private to the account, so a socket in it can trust its clients.
        with tempfile.TemporaryDirectory(prefix="slowwave-", dir="/tmp") as name:
            private = Path(name)
            (rules := private / "hba.conf").write_text("local all all trust\n")
            account.give(rules)
            account.give(private)
            command: list[str | Path] = [binaries / "pg_upgrade", f"--username={ROLE}", f"--socketdir={private}"]
            command += ["-b", old_binaries, "-d", data_folder, "-o", f"-c hba_file={rules}"]
            command += ["-B", binaries, "-D", draft, "-O", f"-c hba_file={rules}"]
            _run(command, account, folder=private)
        tuning = "postgresql.auto.conf"  # What the owner has set with ALTER SYSTEM.
        shutil.copyfile(data_folder / tuning, draft / tuning)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    data_folder.rename(_replaced(data_folder))
    draft.rename(data_folder)
    settle_upgrade(data_folder)


def settle_upgrade(data_folder: Path) -> None:
    """Delete the cluster that an upgrade replaced, or put it back if the upgrade was cut off between its renames."""
    if _replaced(data_folder).exists():
        if data_folder.exists():
            shutil.rmtree(_replaced(data_folder))
        else:
            _replaced(data_folder).rename(data_folder)


def _replaced(data_folder: Path) -> Path:
    return data_folder.with_name("replaced")


def _new_draft(data_folder: Path, binaries: Path, account: Account, *options: str) -> Path:
    for interrupted in data_folder.parent.glob("unfinished-*"):
        shutil.rmtree(interrupted, ignore_errors=True)  # Its initdb may still be writing.
    draft = Path(tempfile.mkdtemp(prefix="unfinished-", dir=data_folder.parent))
    account.give(draft)
    tuning = [f"--set={name}={value}" for name, value in _TUNING.items()]
    _run(
        [binaries / "initdb", "-D", draft, f"--username={ROLE}", "--auth=reject", *_LOCALE, *tuning, *options], account
    )
    return draft


def _run(command: list[str | Path], account: Account, *, script: str = "", folder: Path = Path("/")) -> None:
    result = subprocess.run(
        command,
        input=script,
        capture_output=True,
        errors="replace",
        cwd=folder,
        env=ENVIRONMENT,
        check=False,
        **account.process_options(),
    )
    if result.returncode != 0:
        cause = result.stderr.strip() or "\n".join(result.stdout.strip().splitlines()[-5:])  # pg_upgrade uses stdout.
        raise ServiceError(
            f"Could not create the PostgreSQL cluster:\n{cause}\n"
            "Fix that and run this again, or set SLOWWAVE_DATABASE_URL to a server of your own."
        )
