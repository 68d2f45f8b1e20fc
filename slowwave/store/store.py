"""One workspace's view of the database."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.types.json import Jsonb
from pydantic_core import to_json

from slowwave.store.connections import Connection, Row
from slowwave.store.queries import queries_beside
from slowwave.store.schema import WORKSPACE_TABLES

if TYPE_CHECKING:
    from slowwave.store.rows import Rows

SQL = queries_beside(__file__)

_FEW_ROWS = 10
_USES_BEFORE_PREPARING = 2


class Lock(IntEnum):
    """Advisory locks, in the order in which they are taken. Lifecycle rows come after them, by id."""

    FIND_DUE = 0x736C7706
    JOB = 0x736C7705
    RUN = 0x736C7701
    FILE = 0x736C7702
    EMBEDDING = 0x736C7704
    """Among searches, so that they do not all embed the same memories."""
    IDENTITY = 0x736C7703
    """Exclusive to decide which memory a text is; shared to rely on that."""


def as_json(value: object) -> Jsonb:
    """A query parameter. Rows go to PostgreSQL in bulk as one array of objects."""
    return Jsonb(value, dumps=to_json)


class Store:
    """Runs queries with the workspace's id as `%(workspace)s`."""

    def __init__(self, connection: Connection, workspace_id: int, url: str = "", *, dry: bool = False) -> None:
        self.connection = connection
        self.workspace_id = workspace_id
        self.url = url
        """Where further connections come from."""
        self.dry = dry
        """The tables are a dry run's private copies, which need no locks."""
        self.own_revisions = 0
        """How far its own transactions have advanced the workspace's revision."""

    def execute(self, query: str, /, **parameters: object) -> psycopg.Cursor[Row]:
        if self.connection.prepare_threshold is not None:  # so that each workspace has a plan that suits its size
            query = query.replace("%(workspace)s", str(self.workspace_id))
        return self.connection.execute(query, {"workspace": self.workspace_id, **parameters})

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        return self.execute(query, **parameters).fetchall()

    def row(self, query: str, /, **parameters: object) -> Row | None:
        return self.execute(query, **parameters).fetchone()

    def column(self, query: str, /, **parameters: object) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(query, **parameters)]

    def value(self, query: str, /, **parameters: object) -> Any:
        return next(iter(self.column(query, **parameters)), None)

    def table(self, name: str) -> "Rows":
        """Loads SQLModel, which is too slow for `list`, `status`, `runs`, `search`, `record`, `write` and `explain`."""
        from slowwave.store.rows import Rows

        return Rows.of_workspace(self.execute, name, self.workspace_id)

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            self.execute(
                f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, %(rows)s)",
                rows=as_json([{**row, "workspace_id": self.workspace_id} for row in rows]),
            )

    def clear(self) -> None:
        for name in reversed(WORKSPACE_TABLES):
            self.table(name).delete()

    @contextmanager
    def transaction(self, *, frequent: bool = False) -> Iterator[None]:
        """A transaction, or a savepoint inside one.

        A `frequent` one looks up a few rows, which takes less time than planning to, so its plans are kept.
        """
        outermost = self.connection.info.transaction_status is TransactionStatus.IDLE
        with self.connection.transaction(), self._keeping_plans() if frequent and outermost else nullcontext():
            yield
            # Last of all, so that the workspace's row is locked only for the commit.
            advanced = self.execute(SQL["advance_revision"]).rowcount if outermost else 0
        self.own_revisions += advanced

    @contextmanager
    def _keeping_plans(self) -> Iterator[None]:
        self.connection.prepare_threshold = _USES_BEFORE_PREPARING
        try:
            self.execute(SQL["plan_for_any_values"])
            yield
        finally:
            self.connection.prepare_threshold = None

    def revision(self) -> int:
        return int(self.value(SQL["revision"]) or 0)

    def lock_identities(self, *, shared: bool = False) -> None:
        """Until the transaction ends."""
        if not self.dry:
            self.execute(SQL["share_until_commit" if shared else "lock_until_commit"], lock=Lock.IDENTITY)

    def try_lock(self, lock: Lock) -> bool:
        """Until the connection ends, so the lock dies with its holder."""
        return self.dry or bool(self.value(SQL["try_lock"], lock=lock))

    def lock_until_commit(self, lock: Lock) -> None:
        self.execute(SQL["lock_until_commit"], lock=lock)

    def try_lock_until_commit(self, lock: Lock) -> bool:
        return bool(self.value(SQL["try_lock_until_commit"], lock=lock))

    @contextmanager
    def holding(self, lock: Lock) -> Iterator[None]:
        if not self.dry:
            self.execute(SQL["lock"], lock=lock)
        try:
            yield
        finally:
            self.unlock(lock)

    def unlock(self, lock: Lock) -> None:
        if not self.dry and not self.connection.closed:
            self.execute(SQL["unlock"], lock=lock)

    def saved(self, name: str) -> Any:
        return self.value(SQL["mark"], name=name)

    def save(self, name: str, value: object) -> None:
        """None removes the mark."""
        self.execute(SQL["clear_mark" if value is None else "set_mark"], name=name, value=as_json(value))

    def refresh_statistics(self, batches_loaded: int) -> None:
        """Call between the batches of a load: one that outruns autovacuum gets plans made for empty tables."""
        if batches_loaded.bit_count() == 1:
            self.execute(SQL["analyze"])

    def introduce_to_planner(self) -> None:
        """Call after a load. A workspace that the statistics lack is taken for one row, and joined in quadratic time.

        Autovacuum does not see to it, since a small workspace hardly changes a large table.
        """
        (explained,) = self.value(SQL["estimate_size"])
        if explained["Plan"]["Plan Rows"] < _FEW_ROWS and self.value(SQL["has_more_than"], rows=10 * _FEW_ROWS):
            self.execute(SQL["analyze"])
