"""The process of the local Prefect server. Unlike `prefect server start`, it keeps its socket while it sleeps."""

import signal
import socket
import sys
from pathlib import Path

import uvicorn
from prefect.server.api.server import create_app
from starlette.types import ASGIApp, Receive, Scope, Send

from slowwave.home import HOST, Home
from slowwave.services import sleep
from slowwave.services.prefect_server import OWN_REQUEST_HEADER, PrefectServer

_SECONDS_TO_FINISH = 10


def main() -> None:
    """Serve until SIGTERM. The arguments are the home and, after a sleep, the socket's descriptor."""
    home = Home(Path(sys.argv[1]))
    listener = socket.socket(fileno=int(sys.argv[2])) if sys.argv[2:] else socket.create_server((HOST, _port(home)))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = _recording_use(create_app(final=True), PrefectServer(home))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_SECONDS_TO_FINISH))
    signal.signal(sleep.SLEEP_SIGNAL, lambda number, frame: setattr(server, "should_exit", True))
    server.run([listener.dup()])  # uvicorn closes the copy. After a SIGTERM it ends the process too.
    if not server.started:
        sys.exit(1)
    sleep.sleep_as_server(home, listener)


def _port(home: Home) -> int:
    port = home.last_port()
    assert port is not None, "the port is recorded before the server is started"
    return port


def _recording_use(app: ASGIApp, server: PrefectServer) -> ASGIApp:
    """Wrap the app so that it records each request, except for the runner's polling and for health checks."""
    own = OWN_REQUEST_HEADER.encode()

    async def recording(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and all(name != own for name, _ in scope["headers"]):
            server.record_use()
        await app(scope, receive, send)

    return recording
