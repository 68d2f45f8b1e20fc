"""Creating the files of the local PostgreSQL cluster."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from slowwave.errors import ServiceError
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


def create(data_folder: Path, programs: Path, account: Account) -> None:
    """Built aside and renamed, so a data folder that exists is complete."""
    for interrupted in data_folder.parent.glob("unfinished-*"):
        shutil.rmtree(interrupted, ignore_errors=True)  # Its initdb may still be writing.
    draft = Path(tempfile.mkdtemp(prefix="unfinished-", dir=data_folder.parent))
    account.give(draft)
    tuning = [f"--set={name}={value}" for name, value in _TUNING.items()]
    _run([programs / "initdb", "-D", draft, f"--username={ROLE}", "--auth=reject", *_LOCALE, *tuning], account)
    _run(
        [programs / "postgres", "--single", "-D", draft, "-c", "exit_on_error=on", "postgres"],
        account,
        "CREATE DATABASE slowwave\nCREATE DATABASE prefect\n",
    )
    draft.rename(data_folder)


def _run(command: list[str | Path], account: Account, script: str = "") -> None:
    result = subprocess.run(
        command,
        input=script,
        capture_output=True,
        errors="replace",
        cwd="/",
        env=ENVIRONMENT,
        check=False,
        **account.process_options(),
    )
    if result.returncode != 0:
        raise ServiceError(
            f"Could not create the PostgreSQL cluster:\n{result.stderr.strip()}\n"
            "Mend that and run this again, or set SLOWWAVE_DATABASE_URL to a server of your own."
        )
