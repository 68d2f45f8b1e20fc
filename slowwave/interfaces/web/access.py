"""Checks API tokens and resolves them to workspaces. No request reaches a workspace in any other way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPBearer
from starlette import types
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from slowwave.errors import InputError, ServiceError, SlowwaveError
from slowwave.interfaces.web.errors import RefusedError, reply
from slowwave.owner.insight.explanation import Explanation, Matches
from slowwave.owner.insight.lookup import is_absolute_place
from slowwave.services.processes import say
from slowwave.settings import Settings
from slowwave.store import tokens
from slowwave.store.access import open_database
from slowwave.store.connections import Connection
from slowwave.store.tokens import Scope
from slowwave.store.workspaces import NAME_RULE, Name, no_such_name
from slowwave.workspace import Workspace

_GUARDED = ("/v1/", "/metrics")


class _ClientsWorkspace(Workspace):
    def explain(self, id_or_text: str) -> Explanation | Matches:
        if is_absolute_place(id_or_text):
            raise InputError("The server looks up no path. Give the place as a memory's `sources` have it.")
        return super().explain(id_or_text)


@contextmanager
def database_before_sign_in(settings: Settings | None = None) -> Iterator[Connection]:
    """Open the database for an unauthenticated request. The details of any error go only to the log."""
    try:
        with open_database(settings) as connection:
            yield connection
    except SlowwaveError as error:
        say(f"error: {error}")
        raise ServiceError("The database does not answer. Try again; the server's log has the cause.") from error


def scope_of(token: str | None, settings: Settings | None = None) -> Scope:
    if token:
        with database_before_sign_in(settings) as connection:
            if scope := tokens.scope_of(connection, token):
                return scope
    raise RefusedError(
        "unauthorized",
        "The token is missing, unknown or revoked. Send `Authorization: Bearer TOKEN`, from `slowwave token create`.",
    )


def workspace_for(scope: Scope, name: str) -> Workspace:
    """Return the named workspace. If the token lacks access, the error is the same as if it did not exist."""
    if not scope.reaches(name):
        raise no_such_name(name)
    return _ClientsWorkspace(Name(name))


def require_operator(scope: Scope) -> None:
    if scope.workspace is not None:
        raise RefusedError("forbidden", "Only the operator may do this. Use a token from `token create --all`.")


class Gate:
    """Middleware that requires a valid token for the API and metrics, before routing or reading the body."""

    def __init__(self, app: types.ASGIApp, settings: Settings) -> None:
        self.app, self._settings = app, settings

    async def __call__(self, request: types.Scope, receive: types.Receive, send: types.Send) -> None:
        if request["type"] == "http" and request["path"].startswith(_GUARDED):
            scheme, _, token = Headers(scope=request).get("authorization", "").partition(" ")
            token = token.strip() if scheme.lower() == "bearer" else ""
            try:
                request["auth"] = await run_in_threadpool(scope_of, token, self._settings)
                # Routes are matched after decoding, so the name "alice/context" would read Alice's.
                if b"%2f" in request["raw_path"].lower():
                    raise InputError(f"A name holds a '/'. {NAME_RULE}")
            except SlowwaveError as error:
                await reply(error)(request, receive, send)
                return
        await self.app(request, receive, send)


# These are coroutines, as FastAPI would give any other function a thread of its own.
async def _scope(request: Request, documented: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> Scope:
    scope: Scope = request.auth
    return scope


async def _workspace(scope: Annotated[Scope, Depends(_scope)], name: Annotated[str, Path()]) -> Workspace:
    return workspace_for(scope, name)


async def _operator(scope: Annotated[Scope, Depends(_scope)]) -> None:
    require_operator(scope)


Reached = Annotated[Workspace, Depends(_workspace)]
OPERATOR = Depends(_operator)
