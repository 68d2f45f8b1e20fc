"""Running the app, in the foreground or for `up`."""

import signal
import socket
import sys
import threading
from contextlib import ExitStack, suppress

import uvicorn

from slowwave import services
from slowwave.errors import ModelUnavailableError, SlowwaveError
from slowwave.interfaces.web import plugins
from slowwave.interfaces.web.app import create_app
from slowwave.notes.embedding import Embedder
from slowwave.services import http_server
from slowwave.services.processes import say
from slowwave.settings import Settings, load_settings
from slowwave.store import sign_ins
from slowwave.store.access import open_database

_SECONDS_TO_FINISH = 20


def serve(host: str | None, port: int | None) -> None:
    """Until Ctrl-C, SIGTERM or `down`."""
    settings = load_settings()
    port = settings.serve_port if port is None else port
    listener = http_server.listen(settings.home, host or settings.serve_host, port)
    threading.Thread(target=_load_model, args=[settings]).start()
    _run(settings, listener, with_link=True)


def main() -> None:
    """For `up`. Unless a host is connected, the model is loaded only by the first search."""
    try:
        settings = load_settings()
        or_any = "serve_port" not in settings.model_fields_set
        _run(settings, http_server.listen(settings.home, settings.serve_host, settings.serve_port, or_any=or_any))
    except SlowwaveError as error:
        sys.exit(str(error))


def _run(settings: Settings, listener: socket.socket, *, with_link: bool = False) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises its signal again once it has ended
    # Or a reply's body would wait for the client to acknowledge its head. Connections inherit this.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(KeyboardInterrupt), listener, services.database(settings, stoppable=True), ExitStack() as stack:
        with open_database():  # so that a fault in the database stops the start
            app = plugins.beside(create_app())
        # Requests are not logged, as a search's address holds its query.
        config = uvicorn.Config(
            app, access_log=False, log_level="warning", ws="none", timeout_graceful_shutdown=_SECONDS_TO_FINISH
        )
        listeners = [listener]
        if not http_server.url(settings.home):  # Of several servers, the first answers the plugins.
            listeners.append(stack.enter_context(http_server.listening_for_plugins(settings.home)))
            threading.Thread(target=plugins.warm_up).start()
        address = http_server.announce(settings.home, listener)
        if with_link:  # Not for `up`, where this goes to a log.
            with open_database() as connection:
                link = sign_ins.create_link(connection, address)
            say(f"To review, sign in once, within {sign_ins.LINK_MINUTES} minutes: {link}")
        say(f"Serving at {address}. `slowwave token create --all` makes a token.")
        uvicorn.Server(config).run(listeners)


def _load_model(settings: Settings) -> None:
    try:
        Embedder(settings.embedding_model, settings.model_folder).embed(["ready"])
    except ModelUnavailableError as error:
        say(f"warning [{error.code}]: {error} Until then, searches match by text only.")
