"""The two clients. They differ only in how they wait for a response."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import httpx

from slowwave.client.operations import Operations
from slowwave.client.requests import Pause, Request, Steps
from slowwave.errors import InputError, ServiceError

T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:4218"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


class Client(Operations):
    """A client of slowwave's HTTP API, which threads may share.

    `url` and `token` default to the variables SLOWWAVE_URL and SLOWWAVE_TOKEN, and the URL then to the local server's.
    Further options, such as `timeout` (120 seconds) or `verify`, go to httpx.
    """

    def __init__(self, url: str | None = None, token: str | None = None, **options: Any) -> None:
        self._http = httpx.Client(**_options(url, token) | options)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, steps: Steps[T]) -> T:
        response = None
        try:
            while True:
                if isinstance(step := steps.send(response), Pause):
                    time.sleep(step.seconds)
                else:
                    with _sending(self._http, step) as request:
                        response = self._http.send(request)
        except StopIteration as end:
            result: T = end.value
            return result


class AsyncClient(Operations):
    """The same as `Client`, with methods that are awaited."""

    def __init__(self, url: str | None = None, token: str | None = None, **options: Any) -> None:
        self._http = httpx.AsyncClient(**_options(url, token) | options)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _run(self, steps: Steps[T]) -> T:
        from anyio import sleep  # It comes with httpx, and the blocking client need not load it.

        response = None
        try:
            while True:
                if isinstance(step := steps.send(response), Pause):
                    await sleep(step.seconds)
                else:
                    with _sending(self._http, step) as request:
                        response = await self._http.send(request)
        except StopIteration as end:
            result: T = end.value
            return result


def _options(url: str | None, token: str | None) -> dict[str, Any]:
    """Return the options that both of httpx's clients take."""
    # An empty token must not fall back to the variable's, which may reach more workspaces.
    token = (os.environ.get("SLOWWAVE_TOKEN", "") if token is None else token).strip()
    if not (token and token.isascii() and token.isprintable()):
        raise InputError("The token is missing or malformed. Give one from `slowwave token create`, or SLOWWAVE_TOKEN.")
    try:
        base = httpx.URL(url or os.environ.get("SLOWWAVE_URL") or DEFAULT_URL)
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host:
        raise InputError(f"The server's URL is not an http:// or https:// address. Write it as {DEFAULT_URL}.")
    return {
        "base_url": base,
        "headers": {"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
        "timeout": 120,
        "trust_env": base.host not in _LOOPBACK,  # A proxy would see the token, and could not reach this machine.
    }


@contextmanager
def _sending(http: httpx.Client | httpx.AsyncClient, request: Request) -> Iterator[httpx.Request]:
    """Yield the request in httpx's form, and turn a failure to send it into one of slowwave's errors."""
    server = http.base_url.netloc.decode()
    try:
        yield http.build_request(request.method, request.path, params=request.params, content=request.content)
    except (httpx.InvalidURL, UnicodeEncodeError):
        raise InputError("A name, query or filter is too long for a URL, or is not valid text. Correct it.") from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise ServiceError(f"Cannot reach {server}: {error}. Check the URL, and that the server runs.") from error
    except httpx.RequestError as error:
        raise ServiceError(
            f"{server} did not answer ({type(error).__name__}). It may still have carried out the request, so repeat "
            "only one that is safe to repeat."
        ) from error
