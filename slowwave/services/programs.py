"""Installs PostgreSQL and pgvector from conda-forge."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from slowwave.errors import ServiceError
from slowwave.home import make_traversable
from slowwave.services.processes import one_at_a_time, python_calling, say

VERSION = 18
"""The major version for new clusters. conda-forge builds new releases of pgvector only for the latest one."""
# Packages have room for a path of 255 bytes in their binaries.
_LONGEST_PREFIX = 255
# This replaces a longer install path. PostgreSQL finds its files beside its binary only if the built-in path keeps its
# length. Time zones then come from the system's /usr/share.
_STAND_IN_PREFIX = "/usr".rjust(_LONGEST_PREFIX, "/")


def ensure_installed(programs_folder: Path, version: int = VERSION) -> Path:
    """Install PostgreSQL if it is missing, and return its `bin` folder. Several homes may share one installation."""
    prefix = programs_folder / f"postgresql-{version}"
    complete = prefix / ".complete"
    if not complete.exists():
        make_traversable(programs_folder)
        with one_at_a_time(programs_folder / ".install.lock") as lock:
            if not complete.exists():
                _install_afresh(prefix, version, lock)
                complete.touch()
    return prefix / "bin"


def _install_afresh(prefix: Path, version: int, lock: int) -> None:
    say(f"Installing PostgreSQL {version} and pgvector from conda-forge in {prefix} (about 40 MB)...")
    if prefix.exists():
        shutil.rmtree(prefix)
    # A separate process has its own umask, and holds the lock for as long as it writes.
    installer = subprocess.run(
        [*python_calling(__name__), prefix, str(version)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        errors="replace",
        umask=0o022,
        pass_fds=[lock],
        check=False,
    )
    if installer.returncode != 0:
        cause = " ".join(installer.stdout.split()) or f"exit status {installer.returncode}"
        raise ServiceError(
            f"Could not install PostgreSQL: {cause}. Check the network and the free space, and try again; "
            "or set SLOWWAVE_DATABASE_URL to a server of your own."
        )


async def _download(prefix: Path, version: str) -> None:
    import rattler

    downloads = prefix / ".downloads"
    packages = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {version}.*", "pgvector >=0.8"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        packages,
        prefix,
        cache_dir=downloads / "packages",
        show_progress=sys.stderr.isatty(),
        alternative_target_prefix=_STAND_IN_PREFIX if len(bytes(prefix)) > _LONGEST_PREFIX else None,
    )
    shutil.rmtree(downloads)


def main() -> None:
    import asyncio

    try:
        asyncio.run(_download(Path(sys.argv[1]), sys.argv[2]))
    except KeyboardInterrupt:
        os._exit(130)
    except Exception as error:  # rattler's errors share no base class.
        print(error, flush=True)
        os._exit(1)
    # rattler's threads may still be calling into an interpreter that is shutting down.
    os._exit(0)
