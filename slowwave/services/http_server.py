"""Starts the HTTP server in the background, and records its address."""

import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from slowwave.errors import ServiceError
from slowwave.home import HOST, read_state, write_state
from slowwave.services import processes
from slowwave.services.daemon import Daemon
from slowwave.services.processes import one_at_a_time, python_calling
from slowwave.services.usage import SERVER

# With these, glibc returns the memory that loading the model and large requests leave free.
_THRIFTY_MALLOC = {"MALLOC_ARENA_MAX": "2", "MALLOC_MMAP_THRESHOLD_": "131072"}
_LONGEST_SOCKET_PATH = 100
_COMMAND = python_calling("slowwave.interfaces.web.server")


@contextmanager
def starting(home: Path, environment: Mapping[str, str]) -> Iterator[None]:
    """Start the HTTP server unless one is running, and wait for it to be ready once the enclosed block has ended."""
    daemon = Daemon(home, SERVER)
    with one_at_a_time(daemon.file("lock")):
        if not (url(home) or daemon.is_running()):
            daemon.start(_COMMAND, {**_THRIFTY_MALLOC, **environment})
        yield
        daemon.wait_for_start("The HTTP server", lambda: url(home))


def url(home: Path) -> str | None:
    """Return the running HTTP server's URL, or None if there is none."""
    identity, _, address = read_state(_address_file(home)).partition("\n")
    return address if processes.find(identity) else None


def listen(home: Path, host: str, port: int, *, or_any: bool = False) -> socket.socket:
    """Open a listening socket. With `or_any`, a taken port falls back to the last one used, or else a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if or_any:
        for choice in (urlsplit(read_state(_address_file(home)).partition("\n")[2]).port or 0, 0):
            with suppress(OSError):
                return socket.create_server((host, port), family=family)
            port = choice
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        running = f" slowwave's own server is at {address}." if (address := url(home)) else ""
        raise ServiceError(f"Cannot listen on {host}, port {port}: {error}.{running} Choose another port.") from error


def plugin_socket(home: Path) -> Path:
    """Return the path of the socket on which the server answers the hosts' plugins, or of a link to that socket."""
    return Daemon(home, SERVER).file("socket")


@contextmanager
def listening_for_plugins(home: Path) -> Iterator[socket.socket]:
    """Open the plugins' socket, in a folder that only this user can enter."""
    path = plugin_socket(home)
    path.unlink(missing_ok=True)
    with ExitStack() as stack:
        stack.callback(path.unlink, missing_ok=True)
        if len(bytes(path)) > _LONGEST_SOCKET_PATH:
            path.symlink_to(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slowwave-", dir="/tmp")), "s"))
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(str(path.resolve()))
        path.chmod(0o600)
        listener.listen()
        yield listener


def announce(home: Path, listener: socket.socket) -> str:
    """Record the address of this server process, so that other commands can find it, and return it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": HOST, "::": "::1"}.get(host, host)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if not url(home):
        write_state(_address_file(home), f"{processes.identify(psutil.Process())}\n{address}")
    return address


def _address_file(home: Path) -> Path:
    return Daemon(home, SERVER).file("address")
