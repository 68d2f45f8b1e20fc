"""The one queue of dreams. It is in PostgreSQL, so that any worker on any machine can take the next job.

A workspace has at most one job, which stays in the queue until it is finished. The worker that takes a job holds a lock
that ends with its process. So no two workers have the same job, and a killed worker's job is free again at once.
"""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import psycopg

from slowwave import services
from slowwave.results import DreamState, Notice
from slowwave.services.processes import wait_until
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
    """How often the job has been taken, including this time."""
    requested: bool
    """Whether a client of the HTTP server asked for it. If not, a fleet's schedule did."""
    is_done: bool
    """Whether a dream has already done its work, such as one by hand, or one whose worker was then killed."""


def add(connection: Connection, due_times: Mapping[int, datetime], *, requested: bool = False) -> None:
    """Queue a job for each workspace id. Any dream that begins at the due time or later does the job's work."""
    rows = [{"scope_id": id, "due_at": due_at} for id, due_at in due_times.items()]
    connection.execute(SQL["add"], {"rows": as_json(rows), "requested": requested})


def count(connection: Connection, *, most: int, requested: bool = False) -> int:
    """Count up to `most` jobs, including those that are running. With `requested`, only such jobs count."""
    (row,) = connection.execute(SQL["count"], {"most": most, "requested": requested})
    return int(row["count"])


def state(store: Store) -> DreamState:
    return DreamState(**store.row(SQL["state"], job_lock=Lock.JOB) or {"state": "idle"})


@contextmanager
def take(settings: Settings, *, requested: bool = False) -> Iterator[Job | None]:
    """Lock the next job until the block ends, or give None. With `requested`, only such jobs are considered.

    Jobs that were tried before come last, so that a workspace which kills its worker delays no other.
    """
    with _own_connection(settings) as connection:
        row, parameters = None, {"requested": requested, "job_lock": Lock.JOB, "run_lock": Lock.RUN}
        while row is None and (free := connection.execute(SQL["lock_next"], parameters).fetchone()):
            if (row := Store(connection, free["scope_id"]).row(SQL["begin"])) is None:
                connection.execute(SQL["unlock"])
        yield Job(registration(row), row["due_at"], row["tries"], row["requested"], row["is_done"]) if row else None


@contextmanager
def blocked(settings: Settings, workspace_id: int, seconds: float) -> Iterator[None]:
    """Wait up to `seconds` for the workspace's running job, then keep workers from its jobs until the block ends."""
    with _own_connection(settings) as connection:
        wait_until(lambda: Store(connection, workspace_id).try_lock(Lock.JOB), seconds)
        yield


def finish(connection: Connection, job: Job, error: Notice | None = None) -> None:
    """Remove the job from the queue. `error` says why its dream could not be carried out."""
    Store(connection, job.workspace.id).execute(
        SQL["finish"], due_at=job.due_at, now=datetime.now(UTC), error=error and as_json(error)
    )


def postpone(connection: Connection, job: Job, seconds: float) -> None:
    """Leave the job in the queue, where no worker takes it for that long."""
    Store(connection, job.workspace.id).execute(SQL["postpone"], seconds=seconds)


def put_back(connection: Connection, job: Job) -> None:
    """Leave the job in the queue, and do not count this try."""
    Store(connection, job.workspace.id).execute(SQL["put_back"])


@contextmanager
def _own_connection(settings: Settings) -> Iterator[Connection]:
    """Open a connection outside the pool, whose locks end with the block."""
    with (
        services.database(settings, stoppable=True) as url,
        connections.explaining_errors(),
        closing(connections.connect(url)) as connection,
    ):
        yield connection
        with suppress(psycopg.OperationalError):  # If the connection was lost, so were its locks.
            connection.execute(SQL["unlock"])  # Closing would free them only a moment later.
