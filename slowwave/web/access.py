"""From a token to a workspace. No request reaches one in any other way."""

from slowwave.store import tokens
from slowwave.store.access import open_database
from slowwave.store.tokens import Scope
from slowwave.store.workspaces import Name, no_such_name
from slowwave.web.errors import RefusedError
from slowwave.workspace import Workspace


def scope_of(token: str | None) -> Scope:
    if token:
        with open_database() as connection:
            if scope := tokens.scope_of(connection, token):
                return scope
    raise RefusedError(
        "unauthorized",
        "The token is missing, unknown or revoked. Send `Authorization: Bearer TOKEN`, from `slowwave token create`.",
    )


def workspace_for(scope: Scope, name: str) -> Workspace:
    """One that the token does not reach is refused exactly as one that does not exist."""
    if not scope.reaches(name):
        raise no_such_name(name)
    return Workspace(Name(name))


def require_operator(scope: Scope) -> None:
    if scope.workspace is not None:
        raise RefusedError("forbidden", "Only the operator may do this. Use a token from `token create --all`.")
