"""Turns every API error into one JSON shape, the same that `--json` prints."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from slowwave.errors import SlowwaveError
from slowwave.results import Notice, Result
from slowwave.text import one_line, printable

_STATUS = {
    "bad_input": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "busy": 409,
    "conflict": 409,
    "key_reused": 409,
    "unfinished_merge": 409,
    "file_refused": 409,
    "too_large": 413,
    "quota_exceeded": 413,
    "too_many": 429,
    "service_unavailable": 503,
    "model_unavailable": 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
_FAULTS_SHOWN = 5


class Failed(Result):
    error: Notice


class RefusedError(SlowwaveError):
    """An error with a code that only the HTTP server uses, such as `unauthorized`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def status_of(error: SlowwaveError) -> int:
    return _STATUS.get(error.code, 500)


def reply(error: SlowwaveError, headers: Mapping[str, str] | None = None) -> JSONResponse:
    status, failed = status_of(error), Failed(error=Notice(code=error.code, message=printable(str(error))))
    return JSONResponse(failed.model_dump(), status, {**_HEADERS.get(status, {}), **(headers or {})})


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(SlowwaveError)
    async def ours(request: Request, error: SlowwaveError) -> JSONResponse:
        return reply(error)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"'{'.'.join(map(str, f['loc']))}': {f['msg']}" for f in error.errors()[:_FAULTS_SHOWN])
        cause = one_line("; ".join(faults)).replace("Value error, ", "")
        return reply(RefusedError("bad_input", f"{cause}. Correct the request; /openapi.json describes it."))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> JSONResponse:
        code = next((code for code, status in _STATUS.items() if status == error.status_code), "bad_input")
        remedy = "Send it in smaller parts." if code == "too_large" else "/openapi.json describes each route."
        return reply(RefusedError(code, f"{error.detail}. {remedy}"), error.headers)

    @app.exception_handler(Exception)
    async def unforeseen(request: Request, error: Exception) -> JSONResponse:
        return reply(SlowwaveError("The server failed. Its log has the cause; please report it."))
