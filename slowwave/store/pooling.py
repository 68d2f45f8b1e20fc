"""Telling whether a connection keeps its session, on which locks and dry runs depend."""

import psycopg
from psycopg.rows import TupleRow

from slowwave.errors import InputError


def refuse_transaction_pooler(url: str, connection: psycopg.Connection[TupleRow]) -> None:
    """Behind one, a dry run's temporary tables would stay on a server connection and swallow others' writes."""
    # A pooler makes up the process id that it announces, so a direct connection needs no trial.
    if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
        return
    with psycopg.connect(url, autocommit=True) as other:
        clients = {"first": connection, "second": other}
        for name, client in clients.items():
            client.execute("SELECT set_config('slowwave.client', %s, false)", [name])
        # Twice each, as a pooler may hand out its server connections in turn.
        if all(_name_of(client) == name for name, client in clients.items() for _ in range(2)):
            return
    raise InputError(
        "SLOWWAVE_DATABASE_URL leads to a transaction pooler, such as PgBouncer with pool_mode = transaction. "
        "slowwave's locks and dry runs need a session of their own, so nothing was changed. "
        "Name PostgreSQL's own port, or a pool with pool_mode = session."
    )


def _name_of(client: psycopg.Connection[TupleRow]) -> object:
    row = client.execute("SELECT current_setting('slowwave.client', true)").fetchone()
    return row and row[0]
