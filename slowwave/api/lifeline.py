"""What a call does when Prefect's server goes away under it.

Left alone, Prefect's client tries each request for a minute, and a flow makes five or more before it gives up.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from slowwave.errors import ServiceError

if TYPE_CHECKING:
    import httpx

_NO_ANSWER = (502, 503, 504)  # from a proxy

server_lost = threading.Event()
"""Once set, Prefect would spend seconds at exit on each event that is still queued."""


@contextmanager
def lifeline(client: httpx.Client, regain: Callable[[], None]) -> Iterator[None]:
    """After a request that got no answer, `regain` the server. If that fails, so does every later request, at once."""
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
