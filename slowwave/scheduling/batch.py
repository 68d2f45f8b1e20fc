"""A batch: one process that takes jobs from the queue, and dreams for each."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from slowwave.dream import Dream, open_dream
from slowwave.errors import BusyError, NotFoundError, PageError, ServiceError, SlowwaveError
from slowwave.owner.health.checks import failed_result
from slowwave.owner.health.schedule import pauses_in_force, skip_due_dreams
from slowwave.results import RunResult
from slowwave.scheduling import queue
from slowwave.scheduling.queue import Job
from slowwave.scheduling.quiet import whole_dream
from slowwave.settings import Settings
from slowwave.store.access import open_database
from slowwave.store.runs.run import RETRY_SECONDS, Run, Work
from slowwave.store.session import Session
from slowwave.store.store import Store

SIZE = 1000

_LONGEST_SECONDS = 600
"""Then it frees its place on the worker, for which a roll call or a person's run may be waiting."""
_FIRST_TRY_SECONDS = 30
_MOST_TRIES = 4


@dataclass(slots=True)
class Batch:
    settings: Settings
    size: int = SIZE
    id: str = ""
    """Its flow run's."""
    stop_requested: bool = False
    """Set from a signal handler. The current page finishes, and its job stays in the queue."""
    is_full: bool = False
    _passed: set[int] = field(default_factory=set)

    def jobs(self) -> Iterator[Job]:
        """Each is this batch's alone until the next is asked for."""
        end = time.monotonic() + _LONGEST_SECONDS
        for _ in takewhile(lambda _: time.monotonic() < end, range(self.size)):
            with queue.take_next(self.settings, self._passed) as job:
                if job is None:
                    return
                yield job
            if self.stop_requested:
                return
        self.is_full = True

    def run(self, job: Job, tell: Callable[[Dream, RunResult], object] | None = None) -> RunResult | None:
        """None if no dream was needed, or it has not ended. `tell` hears of one that has, while it is still open."""
        session, result = None, None
        try:
            if job.tries > _MOST_TRIES:
                raise SlowwaveError(
                    f"Its dream broke off {_MOST_TRIES} times, so it waits for its next time. It may need more memory "
                    "than the worker has; `slowwave dream` shows how far it gets."
                )
            with open_dream(job.workspace.name, changes=True, for_run=True) as dream:
                session = dream.session
                if _is_wanted(dream, job):
                    result = whole_dream(dream, _RunInBatch(session, self, job))
                    if tell and result.status != "stopped":
                        tell(dream, result)
        except (BusyError, NotFoundError):  # Another run holds it, or it has just been removed or renamed.
            self._put_back(job)
            return None
        except Exception as error:
            if isinstance(error, ServiceError) and job.tries < _MOST_TRIES:
                return None
            result = failed_result(job.workspace.name, "dream", error, session)
        if result and result.status == "stopped":
            if self.stop_requested:
                self._put_back(job)
            return None
        with open_database(self.settings) as connection:
            queue.end(connection, job, failed_in=self.id if result and result.status == "failed" else None)
        return result

    def cancel(self, job: Job) -> None:
        """A person has cancelled its dream, which is then neither made up for nor overdue."""
        with open_database(self.settings) as connection, connection.transaction():
            skip_due_dreams(Store(connection, job.workspace.id))
            queue.end(connection, job)

    def _put_back(self, job: Job) -> None:
        """For a later batch."""
        self._passed.add(job.workspace.id)
        with open_database(self.settings) as connection:
            queue.put_back(connection, job)


def _is_wanted(dream: Dream, job: Job) -> bool:
    store = dream.store
    return dream.policy.enabled and not pauses_in_force(store).switched_off and not queue.is_done(store, job)


class _RunInBatch(Run):
    """Its pages are no tasks of Prefect's, which would cost more than a small dream does."""

    def __init__(self, session: Session, batch: Batch, job: Job) -> None:
        super().__init__(session, "dream")
        self._batch = batch
        self._gives_way_at = time.monotonic() + _FIRST_TRY_SECONDS if job.tries == 1 else None

    def attempt(self, work: Work) -> None:
        for seconds in (*RETRY_SECONDS, None):
            try:
                self.commit(work)
                break
            except PageError as error:
                if seconds is None or not error.transient:
                    raise
                time.sleep(seconds)

    def reason_to_stop(self) -> str | None:
        if self._batch.stop_requested:
            return "on request"
        is_long = self._gives_way_at is not None and time.monotonic() > self._gives_way_at
        if is_long and queue.count_waiting(self.session.store.connection, most=1, untried=True):
            return "to let other workspaces go first"
        return None
