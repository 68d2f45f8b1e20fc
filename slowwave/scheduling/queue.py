"""The queue of dreams that are due. It is in PostgreSQL, so that any worker on any machine can take the next.

A job stays in the queue until it has ended. Whoever takes it holds a lock that dies with its process, so a killed
job is free again at once, and no two workers ever have the same.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import psycopg

from slowwave import services
from slowwave.settings import Settings
from slowwave.store import connections
from slowwave.store.connections import Connection
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock, Store, as_json
from slowwave.store.workspaces import Registration, registration

SQL = queries_beside(__file__)


@dataclass(frozen=True, slots=True)
class Job:
    workspace: Registration
    due_at: datetime
    tries: int
    """Including this one."""


def add(connection: Connection, due_times: Mapping[int, datetime]) -> None:
    """By the workspace's id. A dream that begins at that time or later serves the job."""
    rows = [{"scope_id": id, "due_at": due_at} for id, due_at in due_times.items()]
    connection.execute(SQL["add"], {"rows": as_json(rows)})


def count_waiting(connection: Connection, *, most: int, untried: bool = False) -> int:
    """With those that are in hand."""
    (row,) = connection.execute(SQL["count_waiting"], {"most": most, "untried": untried})
    return int(row["count"])


def waiting(connection: Connection, name: str | None = None) -> list[Registration]:
    """All that have a job, earliest first, or only the one with this name. With those that are in hand."""
    return [registration(row) for row in connection.execute(SQL["waiting"], {"name": name})]


@contextmanager
def take_next(settings: Settings, passed: Collection[int]) -> Iterator[Job | None]:
    """Those that were tried before come last, so that a workspace which is slow or kills its worker delays no other."""
    with _own_connection(settings) as connection:
        row, parameters = None, {"passed": list(passed), "lock": Lock.JOB}
        while row is None and (free := connection.execute(SQL["lock_next"], parameters).fetchone()):
            row = Store(connection, free["scope_id"]).row(SQL["begin"])  # None if it has just ended
        yield Job(registration(row), row["due_at"], row["tries"]) if row else None


@contextmanager
def take(settings: Settings, workspace: Registration) -> Iterator[Job | None]:
    """Waits for whoever has it in hand. None if it has ended."""
    with _own_connection(settings) as connection:
        store = Store(connection, workspace.id)
        store.execute(SQL["lock"], lock=Lock.JOB)
        row = store.row(SQL["begin"])
        yield Job(registration(row), row["due_at"], row["tries"]) if row else None


@contextmanager
def _own_connection(settings: Settings) -> Iterator[Connection]:
    with (
        services.database(settings, stoppable=True) as url,
        connections.explaining_errors(),
        closing(connections.connect(url)) as connection,
    ):
        yield connection
        with suppress(psycopg.OperationalError):  # The lock has gone with the connection.
            connection.execute(SQL["unlock"])  # Closing would free it only a moment later.


def is_done(store: Store, job: Job) -> bool:
    """By a dream from elsewhere, or by a worker that was killed before it could end the job."""
    return bool(store.value(SQL["is_done"], due_at=job.due_at))


def end(connection: Connection, job: Job, *, failed_in: str | None = None) -> None:
    Store(connection, job.workspace.id).execute(SQL["end"], due_at=job.due_at, now=datetime.now(UTC), batch=failed_in)


def put_back(connection: Connection, job: Job) -> None:
    """As if it had not been tried."""
    Store(connection, job.workspace.id).execute(SQL["put_back"])


def repeat_failures(connection: Connection, batch: str) -> None:
    connection.execute(SQL["repeat_failures"], {"batch": batch, "now": datetime.now(UTC)})
