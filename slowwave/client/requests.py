"""Describes requests and reads replies, without sending anything."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from slowwave import errors
from slowwave.errors import InputError, ServiceError, SlowwaveError
from slowwave.results import Notice

T = TypeVar("T")

_ERRORS = {
    kind.code: kind
    for kind in (
        errors.InputError,
        errors.NotFoundError,
        errors.QuotaError,
        errors.ConflictError,
        errors.BusyError,
        errors.ServiceError,
    )
}
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    path: str
    params: Mapping[str, str]
    content: bytes | None


@dataclass(frozen=True, slots=True)
class Pause:
    seconds: float


Steps = Generator[Request | Pause, Any, T]
"""An operation. It yields each request, is sent the response, and at last returns its result."""


def send(method: str, *route: str, body: object = None, **params: object) -> Steps[httpx.Response]:
    """Make one request to the route under /v1/workspaces. Parameters that are None are left out."""
    path = "/".join(["/v1/workspaces", *map(_segment, route)])
    query = {name: as_text(value) for name, value in params.items() if value is not None}
    response: httpx.Response = yield Request(method, path, query, None if body is None else _json(body))
    if not response.is_success:
        failed = read(dict[str, Notice], response)["error"]
        raise error_for(failed.code, failed.message)
    return response


def fetch(shape: type[T], method: str, *route: str, body: object = None, **params: object) -> Steps[T]:
    """Make one request, and return its reply in this shape."""
    return read(shape, (yield from send(method, *route, body=body, **params)))


def fetch_all(shape: type[list[T]], *route: str, limit: int | None = None, **params: object) -> Steps[list[T]]:
    """Return a list's first `limit` items, or all of them, over as many pages as that takes."""
    items: list[T] = []
    while limit is None or len(items) < limit:
        size = 1000 if limit is None else min(1000, limit - len(items))
        response = yield from send("GET", *route, limit=size, offset=len(items), **params)
        items += read(shape, response)
        if "next" not in response.links:
            break
    return items


def read(shape: type[T], response: httpx.Response) -> T:
    try:
        parsed: T = _adapter(shape).validate_json(response.content)
    except ValidationError:
        raise ServiceError(
            f"{response.url.netloc.decode()} answered with status {response.status_code}, but not as slowwave does. "
            "Check the URL, any proxy in between, and that the server is as new as this client."
        ) from None
    return parsed


def error_for(code: str, message: str) -> SlowwaveError:
    """Return the error that `Workspace` would raise. A code that has no class of its own gets the base class."""
    error = _ERRORS.get(code, SlowwaveError)(message)
    error.code = code
    return error


def as_text(value: object) -> str:
    """Write a value for a query string."""
    if isinstance(value, date):
        return value.isoformat()
    return value if isinstance(value, str) else _json(value).decode()


def _json(value: object) -> bytes:
    try:
        return to_json(value)
    except PydanticSerializationError as error:
        raise InputError(f"An argument cannot be sent as JSON: {error}. Give plain values.") from None


def _segment(name: str) -> str:
    # A URL drops these, so that deleting the note ".." would delete its workspace.
    if not isinstance(name, str) or name in ("", ".", ".."):
        raise InputError(f"{name!r} cannot be a name. Give a string other than '', '.' and '..'.")
    return quote(name, safe="", errors="surrogatepass")
