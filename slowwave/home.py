"""The home: the private folder for slowwave's state, including the port of its local Prefect server."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from slowwave.errors import InputError

# This file is created in a home that held only names that slowwave uses, and it lists those that were there already.
_MARKER = ".slowwave-home"
_DISPOSABLE_NAMES = {"cache", "connections", "demo", "models", "postgres", "prefect", "programs", "services"}
_OWN_NAMES = {*_DISPOSABLE_NAMES, "backups", "settings.toml"}
HOST = "127.0.0.1"
# This is exported beside PREFECT_API_URL, so that a child process can tell that the address is slowwave's own server.
LOCAL_URL_VARIABLE = "SLOWWAVE_LOCAL_PREFECT_API_URL"


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def settings_file(self) -> Path:
        return self.path / "settings.toml"

    @property
    def services(self) -> Path:
        """Return the folder for the local servers' pid files, locks, logs and password."""
        return self.path / "services"

    @property
    def backups(self) -> Path:
        return self.path / "backups"

    def disposable_paths(self) -> list[Path]:
        """Return what slowwave has made here, except for backups. A folder that it found may be the owner's."""
        marker = self.path / _MARKER
        if not (marker.exists() and self.is_managed()):
            return []
        made = _DISPOSABLE_NAMES - set(read_state(marker).split())
        return [path for name in (*sorted(made), _MARKER) if os.path.lexists(path := self.path / name)]

    @property
    def prefect_variables(self) -> dict[str, str]:
        """Return the environment variables that keep Prefect in this home, away from the user's own profile."""
        folder = self.path / "prefect"
        # Bypass any proxy: it would be sent the password, and could not reach this machine's loopback address.
        unproxied = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or HOST).split(",")
        no_proxy = "*" if "*" in unproxied else ",".join(dict.fromkeys([*unproxied, HOST]))
        return {
            "NO_PROXY": no_proxy,
            "no_proxy": no_proxy,
            "PREFECT_HOME": str(folder),
            "PREFECT_PROFILE": "ephemeral",
            "PREFECT_PROFILES_PATH": str(folder / "profiles.toml"),
        }

    @property
    def port_file(self) -> Path:
        return self.services / "prefect.port"

    def last_port(self) -> int | None:
        """Return the port on which the local Prefect server was last started, if it ever was."""
        text = read_state(self.port_file)
        return int(text) if text.isdecimal() else None

    def is_local_api_url(self, url: str) -> bool:
        if url == os.environ.get(LOCAL_URL_VARIABLE):
            return True
        # Users also export this address themselves, to use Prefect's own command line.
        port = self.last_port() if os.access(self.port_file, os.R_OK) else None
        return port is not None and url.rstrip("/") == api_url(port)

    def is_managed(self) -> bool:
        """Return whether slowwave may change the folder's permissions: this user owns it, and slowwave set it up."""
        if self.path.stat().st_uid != os.geteuid():
            return False
        names = {entry.name for entry in self.path.iterdir()}
        return _MARKER in names or names <= _OWN_NAMES

    def private_folder(self, name: str) -> Path:
        folder = self.path / name
        try:
            if not folder.is_dir():
                make_traversable(self.path.parent)
                self.path.mkdir(mode=0o700, exist_ok=True)
                if self.is_managed():
                    self._mark()
                folder.mkdir(mode=0o700, exist_ok=True)
            owner = folder.stat().st_uid
        except OSError as error:
            raise InputError(
                f"Cannot create {folder}: {error.strerror}. Set SLOWWAVE_HOME to a folder of your own."
            ) from error
        if owner != os.geteuid():
            raise InputError(
                f"{folder} belongs to another user. Run as that user, or set SLOWWAVE_HOME to a folder of your own."
            )
        return folder

    def _mark(self) -> None:
        found = sorted(entry.name for entry in self.path.iterdir())
        with suppress(FileExistsError), (self.path / _MARKER).open("x") as marker:
            marker.write("\n".join(found))


def current_home(given: Path | str | None = None) -> Home:
    """Return the given home, or else the one in SLOWWAVE_HOME, or else the default one."""
    return Home(absolute(Path(given or os.environ.get("SLOWWAVE_HOME") or default_home())))


def default_home() -> Path:
    # PostgreSQL refuses to run as root, and no other user can enter root's own folder.
    return Path("/var/lib/slowwave") if os.geteuid() == 0 else user_data_path("slowwave")


def absolute(path: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path's own raises on "~typo")


def make_traversable(folder: Path) -> None:
    """Create a folder and its missing parents. As root, make them mode 755 so PostgreSQL's account can enter."""
    for missing in reversed([step for step in (folder, *folder.parents) if not step.exists()]):
        missing.mkdir(exist_ok=True)
        if os.geteuid() == 0:
            missing.chmod(0o755)


def write_state(path: Path, text: str) -> None:
    """Replace a small private file atomically, so that no reader sees half of it."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".", delete=False) as file:
        file.write(text)
    Path(file.name).replace(path)


def read_state(path: Path) -> str:
    """Return the text of a state file, or an empty string if it does not exist."""
    try:
        return path.read_text(errors="replace")
    except FileNotFoundError:
        return ""


def ui_url(port: int) -> str:
    return f"http://{HOST}:{port}"


def api_url(port: int) -> str:
    return f"{ui_url(port)}/api"
