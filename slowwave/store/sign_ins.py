"""Sign-in links and browser sessions. They share the tokens table, but their hashes do not work as API tokens."""

import secrets
from datetime import timedelta

from slowwave.store.connections import Connection
from slowwave.store.queries import queries_beside
from slowwave.store.tokens import Scope, scope_by_digest, scope_of
from slowwave.text import digest

SQL = queries_beside(__file__)

LINK_MINUTES = 15
SESSION_DAYS = 30
_LINK, _SESSION = "sign-in link", "browser"


def create_link(connection: Connection, server_url: str) -> str:
    """Return a one-time operator sign-in link. Its code is in the URL's fragment, which browsers do not send."""
    code = _create(connection, _LINK, secrets.token_hex(6), None, timedelta(minutes=LINK_MINUTES))
    return f"{server_url}/sign-in#{code}"


def begin(connection: Connection, code_or_token: str) -> str | None:
    """Start a browser session from a sign-in code or a token, and return its secret, or None if that is invalid.

    A code works only once. A session that was started from a token ends when the token is revoked.
    """
    lasting = timedelta(days=SESSION_DAYS)
    if connection.execute(SQL["delete"], {"digest": digest(_LINK, code_or_token)}).rowcount:
        return _create(connection, _SESSION, secrets.token_hex(6), None, lasting)
    if scope := scope_of(connection, code_or_token):
        return _create(connection, _SESSION, f"{scope.token_id}-{secrets.token_hex(4)}", scope.token_id, lasting)
    return None


def find(connection: Connection, secret: str) -> Scope | None:
    return scope_by_digest(connection, digest(_SESSION, secret))


def end(connection: Connection, secret: str) -> None:
    connection.execute(SQL["delete"], {"digest": digest(_SESSION, secret)})


def _create(connection: Connection, kind: str, id: str, parent: str | None, lasting: timedelta) -> str:
    secret = secrets.token_urlsafe(24)
    row = {"id": id, "digest": digest(kind, secret), "label": kind, "parent": parent, "lasting": lasting}
    connection.execute(SQL["insert"], row)
    return secret
