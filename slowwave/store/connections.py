"""Connections to PostgreSQL, and what its errors mean."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import psycopg
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from slowwave.errors import NotFoundError, ServiceError
from slowwave.store.schema import ensure_schema

Row = dict[str, Any]
Connection = psycopg.Connection[Row]

# Statements are not prepared by default, since one plan cannot suit both a tiny workspace and a huge one.
_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "row_factory": dict_row,
    "prepare_threshold": None,
    "client_encoding": "utf8",
    "connect_timeout": 20,
    "application_name": "slowwave",
}

_SETTINGS = """
    -- A session pooler may pass on a server connection with a dry run's tables or prepared statements still in it.
    DISCARD TEMP; DEALLOCATE ALL;
    SET TIME ZONE 'UTC'; SET jit = off; SET default_transaction_isolation = 'read committed';
    -- These make the server notice a dead client soon, and free its locks.
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SET client_connection_check_interval = '1s'
"""

# SQLSTATE classes: connection, deadlock or serialisation, out of connections, lock time-out, shutdown.
_TRANSIENT_STATES = ("08", "40", "53300", "55P03", "57")


def connect(url: str) -> Connection:
    """Open an unpooled connection, for locks and temporary tables that must end when it closes."""
    connection: Connection = psycopg.connect(url, **_OPTIONS)
    _configure(connection)
    return connection


@contextmanager
def borrow(url: str) -> Iterator[Connection]:
    with _pool(url).connection() as connection:
        yield connection


@contextmanager
def explaining_errors() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        if lost_workspace(error):
            raise NotFoundError("The workspace was deleted meanwhile. Create it again to write to it.") from error
        raise ServiceError(
            f"PostgreSQL: {describe(error)}. Check the server and SLOWWAVE_DATABASE_URL, then run this again."
        ) from error


def describe(error: BaseException) -> str:
    """Return an error's message without PostgreSQL's detail lines, which may quote memory text."""
    if isinstance(error, psycopg.Error):
        return error.diag.message_primary or " ".join(str(error).split())
    return str(error)


def lost_workspace(error: psycopg.Error) -> bool:
    """Return whether a statement failed because its workspace no longer exists."""
    return isinstance(error, psycopg.errors.ForeignKeyViolation) and '"workspaces"' in (error.diag.message_detail or "")


def is_transient(error: BaseException) -> bool:
    if not isinstance(error, psycopg.Error):
        return False
    if error.sqlstate is None:
        return isinstance(error, psycopg.OperationalError)
    return error.sqlstate.startswith(_TRANSIENT_STATES)


def _configure(connection: Connection) -> None:
    connection.execute(_SETTINGS)


@cache
def _pool(url: str) -> ConnectionPool[Connection]:
    def check(connection: Connection) -> None:
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.Error:
            # After a restart all pooled connections are dead. Check them all now, or the pool backs off after each one.
            pool.check()
            raise

    ensure_schema(url)
    pool: ConnectionPool[Connection] = ConnectionPool(
        url,
        kwargs=_OPTIONS,
        configure=_configure,
        check=check,
        min_size=0,
        max_size=32,
        max_idle=60,
        open=True,
    )
    atexit.register(pool.close)
    return pool
