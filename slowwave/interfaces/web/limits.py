"""Limits on the size and rate of requests. Past a limit, a client gets status 413 or 429 before any work is done."""

import math
import time
from collections import Counter

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slowwave.interfaces.web.errors import RefusedError, reply

MAX_BODY_BYTES = 2**20
MAX_BATCH = 1000
MAX_PAGE = 1000
MAX_REQUESTS_AT_ONCE = 256
MAX_WAITING_DREAMS = 1000

_TOO_LARGE = f"The body has more than {MAX_BODY_BYTES:,} bytes"


class BodyLimit:
    """Middleware that refuses oversized bodies. Starlette's own limit would answer in plain text, not JSON."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        if scope["type"] == "http" and int(Headers(scope=scope).get("content-length", 0)) > MAX_BODY_BYTES:
            await reply(RefusedError("too_large", f"{_TOO_LARGE}. Send it in smaller parts."))(scope, receive, send)
        else:
            await self.app(scope, counting, send)


class RateLimit:
    """Middleware that limits requests per token, or else per address. On the event loop, it needs no lock."""

    def __init__(self, app: ASGIApp, per_minute: int) -> None:
        self.app, self._per_minute = app, per_minute
        self._counts: Counter[int] = Counter()
        self._minute_ends = 0.0
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            await refusal(scope, receive, send)
            return
        self._under_way += scope["type"] == "http"
        try:
            await self.app(scope, receive, send)
        finally:
            self._under_way -= scope["type"] == "http"

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        if (now := time.monotonic()) >= self._minute_ends:
            self._counts.clear()
            self._minute_ends = now + 60
        token = Headers(scope=scope).get("authorization", "").split()[-1:]
        client = hash(token[0] if token else scope.get("client") and scope["client"][0])
        self._counts[client] += 1
        if self._counts[client] > self._per_minute:
            seconds = math.ceil(self._minute_ends - now)
            message = f"One token may make {self._per_minute:,} requests a minute. Try again in {seconds} s."
            return reply(RefusedError("too_many", message), {"Retry-After": str(seconds)})
        if self._under_way >= MAX_REQUESTS_AT_ONCE:
            return reply(RefusedError("too_many", f"{MAX_REQUESTS_AT_ONCE} requests are under way. Try again shortly."))
        return None


def require_small(batch_size: int) -> None:
    if batch_size > MAX_BATCH:
        raise RefusedError("too_large", f"The batch has more than {MAX_BATCH:,} items. Send it in smaller parts.")
