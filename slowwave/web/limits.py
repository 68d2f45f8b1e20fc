"""How much one client may ask."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slowwave.web.errors import RefusedError, reply

MAX_BODY_BYTES = 2**20
MAX_BATCH = 1000

_TOO_LARGE = f"The body has more than {MAX_BODY_BYTES:,} bytes"


class BodyLimit:
    """Starlette's own answers in plain text."""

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
