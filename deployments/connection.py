"""Pointing Prefect at slowwave's server for the length of a call."""

from __future__ import annotations

import inspect
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies

from slowwave import services
from slowwave.errors import ServiceError
from slowwave.settings import load_settings

if TYPE_CHECKING:
    import httpx

_SETTING = re.compile("PREFECT_(?!PROFILE)")
_NO_ANSWER = (502, 503, 504)  # from a proxy

server_lost = threading.Event()
"""Set when the server is gone for good. Prefect would then spend seconds at exit on each event that is still queued."""


@contextmanager
def prefect_connection() -> Iterator[None]:
    """Connect Prefect to slowwave's server, or within the caller's own flow to that flow's. Import it only inside."""
    if "prefect" in sys.modules:
        from prefect.context import FlowRunContext

        if FlowRunContext.get():
            yield
            return
    settings = load_settings()
    with services.prefect(settings) as environment:
        if getproxies().keys() - {"no"}:  # A proxy would be sent the local server's password.
            os.environ.update({name: value for name, value in environment.items() if name.upper() == "NO_PROXY"})
        from httpx import HTTPError
        from prefect.context import SettingsContext, get_settings_context, tags
        from prefect.settings import Settings

        from slowwave.deployments.automations import ensure_automations
        from slowwave.scheduling.prefect.labels import TAG

        given: dict[Any, str] = {name: value for name, value in environment.items() if _SETTING.match(name)}
        context = SettingsContext(profile=get_settings_context().profile, settings=Settings().copy_with_update(given))
        _switch_server(environment["PREFECT_API_URL"], environment.get("PREFECT_API_AUTH_STRING"))
        regain = partial(services.regain_prefect, settings, environment["PREFECT_API_URL"])
        try:
            with context, tags(TAG), _shared_client(regain):
                if not settings.prefect_api_url:  # A user's own server gets automations only from `up` and `deploy`.
                    ensure_automations(deployed=False)
                yield
        except HTTPError as error:
            raise ServiceError(
                f"Prefect's server did not answer as it should: {error}. What was committed stands. "
                "Check the server, PREFECT_API_URL and its credentials, then run this again."
            ) from error


@lru_cache(maxsize=1)
def _switch_server(url: str, login: str | None) -> None:
    """End Prefect's senders of events and logs, which would stay with the server that they first saw.

    The cache makes this run only when the server has changed, as when the local one has come back on a new port.
    """
    from prefect.events.worker import EventsWorker

    # This ends the senders of every kind, each once it has sent what it holds.
    if inspect.iscoroutine(waiting := EventsWorker.drain_all(timeout=0)):
        waiting.close()


@contextmanager
def _shared_client(regain: Callable[[], None]) -> Iterator[None]:
    """Open one client, which both Prefect's engine and `get_client` use."""
    from prefect.context import SyncClientContext

    context = SyncClientContext()
    with ExitStack() as stack:
        # Hooks that are given through `httpx_settings` would make `get_client` pass this client over.
        stack.enter_context(_failing_fast(context.client._client, regain))
        try:
            stack.enter_context(context)
        except RuntimeError as error:  # from its check of the server's version
            cause = f"{error}: {error.__cause__}" if error.__cause__ else str(error).rstrip(".")
            raise ServiceError(f"{cause}. Check PREFECT_API_URL, and the server's version and certificate.") from error
        yield


@contextmanager
def _failing_fast(client: httpx.Client, regain: Callable[[], None]) -> Iterator[None]:
    """After a request that got no answer, `regain` the server. If that fails, so does every later request, at once.

    Left alone, Prefect's client tries each request for a minute, and a flow makes five or more before it gives up.
    """
    unanswered, loss = False, ""

    def before(request: httpx.Request) -> None:
        nonlocal unanswered, loss
        if unanswered and not loss:
            try:
                regain()
            except ServiceError as error:
                loss = f"Prefect's server stopped answering. What was committed stands. {error}"
                server_lost.set()
        if loss:
            raise ServiceError(loss)
        unanswered = True

    def after(response: httpx.Response) -> None:
        nonlocal unanswered
        unanswered = response.status_code in _NO_ANSWER

    earlier = client.event_hooks
    client.event_hooks = {"request": [*earlier["request"], before], "response": [*earlier["response"], after]}
    try:
        yield
    finally:
        client.event_hooks = earlier
