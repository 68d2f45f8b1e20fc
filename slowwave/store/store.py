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

_BULK_TABLES = ("memories", "memory_terms", "lifecycle", "sources", "occurrences", "evidence", "receipts", "pair_keys")
_TOLERATED_ERROR = 8
_FEW_ROWS = 12
_MANY_ROWS = 5000
"""An estimate of this many rows already rules out quadratic plans, and counting them would be slow."""
_USES_BEFORE_PREPARING = 2


class Lock(IntEnum):
    """PostgreSQL advisory locks. To avoid deadlock, take them in this order, and lifecycle rows last."""

    FIND_DUE = 0x736C7706
    JOB = 0x736C7705
    RUN = 0x736C7701
    FILE = 0x736C7702
    EMBEDDING = 0x736C7704
    """Taken by searches, so that concurrent ones do not all embed the same memories."""
    IDENTITY = 0x736C7703
    """Taken exclusively to decide which memory a text belongs to, and shared by code that relies on that mapping."""


def as_json(value: object) -> Jsonb:
    """Wrap a value as a JSON query parameter. Bulk writes pass their rows this way, as one array of objects."""
    return Jsonb(value, dumps=to_json)


class Store:
    """Runs queries for one workspace, passing its id as `%(workspace)s` and its time zone as `%(zone)s`."""

    def __init__(self, connection: Connection, workspace_id: int, url: str = "", *, dry: bool = False) -> None:
        self.connection = connection
        self.workspace_id = workspace_id
        self.zone = "UTC"
        """The name of the workspace's time zone, which its session sets."""
        self.url = url
        """The database's URL, for opening further connections."""
        self.dry = dry
        """Whether the tables are a dry run's private copies, which need no locks."""
        self.own_revisions = 0
        """How many times this object's own transactions have raised the workspace's revision number."""

    def execute(self, query: str, /, **parameters: object) -> psycopg.Cursor[Row]:
        # Inline the id, so that each workspace gets a plan that suits its size.
        if self.connection.prepare_threshold is not None:
            query = query.replace("%(workspace)s", str(self.workspace_id))
        return self.connection.execute(query, {"workspace": self.workspace_id, "zone": self.zone, **parameters})

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        return self.execute(query, **parameters).fetchall()

    def row(self, query: str, /, **parameters: object) -> Row | None:
        return self.execute(query, **parameters).fetchone()

    def column(self, query: str, /, **parameters: object) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(query, **parameters)]

    def value(self, query: str, /, **parameters: object) -> Any:
        return next(iter(self.column(query, **parameters)), None)

    def table(self, name: str) -> "Rows":
        """Return this workspace's rows in a table. This imports SQLModel, so commands that must be fast avoid it."""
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
        """Open a transaction (a savepoint if nested). One that writes raises the workspace's revision number.

        Pass `frequent` for small, repeated lookups: their query plans are cached, as planning would take most of the
        time.
        """
        outermost = self.connection.info.transaction_status is TransactionStatus.IDLE
        with self.connection.transaction(), self.keeping_plans() if frequent and outermost else nullcontext():
            yield
            # This comes last, so that the workspace's row is locked only briefly before the commit.
            advanced = self.execute(SQL["advance_revision"]).rowcount if outermost else 0
        self.own_revisions += advanced

    @contextmanager
    def keeping_plans(self) -> Iterator[None]:
        """Cache the plans of the enclosed queries, which must be small lookups that one plan serves for any values."""
        if self.connection.prepare_threshold is not None:
            yield
            return
        in_transaction = self.connection.info.transaction_status is not TransactionStatus.IDLE
        self.connection.prepare_threshold = _USES_BEFORE_PREPARING
        try:
            self.execute(SQL["plan_for_any_values"], until_commit=in_transaction)
            yield
        finally:
            self.connection.prepare_threshold = None
            if not (in_transaction or self.connection.closed):
                self.execute(SQL["plan_as_usual"])

    def revision(self) -> int:
        return int(self.value(SQL["revision"]) or 0)

    def lock_identities(self, *, shared: bool = False) -> None:
        """Take the lock that guards which memory each text belongs to, until the transaction ends."""
        if not self.dry:
            self.execute(SQL["share_until_commit" if shared else "lock_until_commit"], lock=Lock.IDENTITY)

    def try_lock(self, lock: Lock) -> bool:
        """Take a lock if it is free, and return whether it was. It lasts until `unlock` or disconnection."""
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
        return self.value(SQL["saved_value"], name=name)

    def save(self, name: str, value: object) -> None:
        """Save a small JSON value for this workspace under a name. Saving None deletes it."""
        self.execute(SQL["delete_value" if value is None else "save_value"], name=name, value=as_json(value))

    def refresh_statistics(self, batches_loaded: int = 1) -> None:
        """Run ANALYZE on the tables in which the workspace has far more rows than the planner thinks.

        Such an estimate leads to quadratic joins. A bulk load can outrun autovacuum, which also overlooks a small
        workspace in a large table. During a load, this looks only after batch 1, 2, 4, 8 and so on.
        """
        if batches_loaded.bit_count() == 1:
            for table in filter(self._is_underestimated, _BULK_TABLES):
                self.execute(SQL["analyze"].format(table=table))

    def _is_underestimated(self, table: str) -> bool:
        (explained,) = self.value(SQL["estimate_size"].format(table=table))
        estimate = max(explained["Plan"]["Plan Rows"], _FEW_ROWS)
        return estimate < _MANY_ROWS and self.value(
            SQL["has_more_than"].format(table=table), rows=_TOLERATED_ERROR * estimate
        )
