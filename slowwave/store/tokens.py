"""API tokens for the HTTP server. Each is long and random, so it is safe to store as an unsalted hash."""

import hashlib
import secrets
from dataclasses import dataclass

from slowwave.errors import NotFoundError
from slowwave.results import NewToken, Token
from slowwave.store.connections import Connection
from slowwave.store.queries import queries_beside
from slowwave.store.workspaces import Name, Registration
from slowwave.text import one_line

SQL = queries_beside(__file__)


@dataclass(frozen=True, slots=True)
class Scope:
    """The workspaces that a token gives access to."""

    token_id: str
    workspace: Name | None
    """The one workspace that the token can access, or None for an operator's token, which can access all."""

    def reaches(self, name: str) -> bool:
        return self.workspace in (None, name)


def create(connection: Connection, workspace: Registration | None, label: str = "") -> NewToken:
    token = f"slw_{secrets.token_urlsafe(32)}"
    row = {"id": secrets.token_hex(6), "label": one_line(label)}
    connection.execute(SQL["prune"])
    connection.execute(SQL["insert"], row | {"digest": _digest(token), "scope": workspace and workspace.id})
    return NewToken(token=token, **dict(_find(connection, str(row["id"]))))


def scope_of(connection: Connection, token: str) -> Scope | None:
    """Return what a token can access, or None if it is unknown, revoked or expired."""
    return scope_by_digest(connection, _digest(token))


def scope_by_digest(connection: Connection, digest: str) -> Scope | None:
    row = connection.execute(SQL["by_digest"], {"digest": digest}).fetchone()
    return Scope(row["id"], row["workspace"] and Name(row["workspace"])) if row else None


def all_valid(connection: Connection) -> list[Token]:
    return [Token(**row) for row in connection.execute(SQL["valid"], {"id": None})]


def revoke(connection: Connection, id_or_token: str) -> Token:
    scope = scope_of(connection, id_or_token)
    found = _find(connection, scope.token_id if scope else one_line(id_or_token))
    connection.execute(SQL["delete"], {"id": found.id})
    return found


def _find(connection: Connection, id: str) -> Token:
    if row := connection.execute(SQL["valid"], {"id": id}).fetchone():
        return Token(**row)
    raise NotFoundError("There is no such token. `slowwave token list` shows the ids.")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="surrogatepass")).hexdigest()
