"""Checks a database and migrates it to the schema that this release expects."""

from pathlib import Path

import psycopg
from psycopg.rows import TupleRow

from slowwave.errors import InputError

VERSION_TABLE = "slowwave_version"
_MIGRATIONS = Path(__file__).parent / "migrations"
_MIGRATION_LOCK = 0x736C6F77

# A migration's file is named for its revision, so the usual check needs no import of Alembic.
REVISIONS = sorted(path.stem for path in _MIGRATIONS.glob("versions/v*.py"))

WORKSPACE_TABLES = (
    "memories",
    "lifecycle",
    "documents",
    "notes",
    "sources",
    "refusals",
    "occurrences",
    "evidence",
    "receipts",
    "tombstones",
    "pair_keys",
    "pairs",
    "verdicts",
    "lessons",
    "edits",
    "entries",
    "citations",
    "readings",
    "turns",
    "logs",
    "marks",
    "runs",
    "pages",
    "decisions",
)
"""The tables with a workspace's data (except the derived `memory_terms`), each after those that it refers to."""


def ensure_schema(url: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        refuse_transaction_pooler(url, connection)
        if _revision(connection) == REVISIONS[-1]:
            return
        connection.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        revision = _revision(connection)
        if revision is not None and revision not in REVISIONS:
            raise InputError(
                f"The database has a newer schema ({revision}) than this slowwave knows ({REVISIONS[-1]}). "
                "Upgrade slowwave; nothing was changed."
            )
        _require_utf8(connection)
        _require_pgvector(connection)
        _migrate(url)


def _revision(connection: psycopg.Connection[TupleRow]) -> str | None:
    try:
        row = connection.execute(f"SELECT version_num FROM {VERSION_TABLE}").fetchone()
    except psycopg.errors.UndefinedTable:
        return None
    return None if row is None else str(row[0])


def _require_utf8(connection: psycopg.Connection[TupleRow]) -> None:
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise InputError(
            f"The database is encoded in {encoding}, which cannot hold every note. "
            "Create one with ENCODING 'UTF8' and name it in SLOWWAVE_DATABASE_URL."
        )


def _require_pgvector(connection: psycopg.Connection[TupleRow]) -> None:
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.DatabaseError as error:
        raise InputError(
            f"The database lacks pgvector: {error.diag.message_primary}. "
            "Install pgvector on the server, and have a superuser run CREATE EXTENSION vector in this database."
        ) from error


def _migrate(url: str) -> None:
    from alembic import command
    from alembic.config import Config
    from sqlalchemy import NullPool, create_engine
    from sqlalchemy.exc import DBAPIError

    engine = create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(url), poolclass=NullPool)
    try:
        with engine.begin() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
    except DBAPIError as error:
        raise InputError(
            f"slowwave's tables could not be made: {str(error.orig).splitlines()[0]}. "
            "Give it a database of its own, in which its role may create tables."
        ) from error


def refuse_transaction_pooler(url: str, connection: psycopg.Connection[TupleRow]) -> None:
    """Raise InputError if the URL leads to a transaction pooler, such as PgBouncer in transaction mode.

    There a dry run's temporary tables would stay on a shared connection and swallow other clients' writes.
    """
    # A pooler announces a made-up process id, so a matching id proves that the connection is direct.
    if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
        return
    with psycopg.connect(url, autocommit=True) as other:
        clients = {"first": connection, "second": other}
        for name, client in clients.items():
            client.execute("SELECT set_config('slowwave.client', %s, false)", [name])
        # Ask each client twice, since a pooler may hand out its server connections in turn.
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
