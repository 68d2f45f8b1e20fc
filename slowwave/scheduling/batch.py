"""Taking jobs from the queue and running their dreams, for a fleet's batches and for the HTTP server's workers."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from slowwave.chain import Chain, ChainRun
from slowwave.dream import Dream, open_dream
from slowwave.errors import BusyError, NotFoundError, SlowwaveError
from slowwave.owner.health.checks import failed_result
from slowwave.owner.health.schedule import pauses_in_force, skip_due_dreams
from slowwave.results import Notice, RunResult
from slowwave.scheduling import queue
from slowwave.scheduling.queue import Job
from slowwave.scheduling.quiet import whole_dream
from slowwave.settings import Settings
from slowwave.store.access import open_database
from slowwave.store.runs import retries
from slowwave.store.store import Store
from slowwave.text import printable

SIZE = 1000
POLL_SECONDS = 0.25

_LONGEST_SECONDS = 600
"""A batch ends after this long, since other flow runs may be waiting for its place on the worker."""
_FIRST_TRY_SECONDS = 30
"""On its first try, a dream stops after this long if other jobs have not been tried yet."""
_MOST_TRIES = len(retries.DELAYS) + 1


@dataclass
class Consumer(ABC):
    """Takes jobs one at a time, and finishes, postpones or puts back each. A subclass says how a dream is run."""

    only_requested: ClassVar[bool] = False

    settings: Settings
    _: KW_ONLY
    size: int = SIZE
    id: str = ""
    """The id of the batch's flow run, if it has one."""
    stop_requested: bool = False
    """Set by a signal handler. The current page finishes, and its job stays in the queue."""
    is_full: bool = False
    """Whether `jobs` ended at its limit of jobs or time, so that jobs may be left."""
    _last_retry_at: float = 0

    def jobs(self) -> Iterator[Job]:
        """Yield jobs, each locked until the next is asked for. It waits for those that it has postponed itself."""
        taken, end = 0, time.monotonic() + _LONGEST_SECONDS
        while not self.stop_requested:
            if taken >= self.size or time.monotonic() > end:
                self.is_full = True
                return
            awaits_retry = time.monotonic() < self._last_retry_at
            with queue.take(self.settings, requested=self.only_requested) as job:
                if job:
                    taken += 1
                    yield job
                elif awaits_retry:
                    time.sleep(POLL_SECONDS)
                else:
                    return

    def run(self, job: Job, report: Callable[[Dream, RunResult], object] | None = None) -> RunResult | None:
        """Run the job's dream, and record the outcome in the queue.

        Returns None if no dream was needed, or if the job stays in the queue. `report` is called with a dream that ran
        to its end, while that is still open.
        """
        session, result, failure = None, None, None
        try:
            if job.tries > _MOST_TRIES:
                raise SlowwaveError(
                    f"The dream broke off {_MOST_TRIES} times, so it was given up until it is next due or asked for. "
                    "It may need more memory than the worker has; `slowwave dream` shows how far it gets."
                )
            with open_dream(job.workspace.name, changes=True, for_run=True) as dream:
                session = dream.session
                if _is_wanted(dream, job):
                    result = self.dream(dream, job)
                    if report and result.status != "stopped":
                        report(dream, result)
        except Exception as error:
            # Another run may have just begun in the workspace, or it may have just been renamed or removed.
            is_race = isinstance(error, BusyError | NotFoundError)
            if job.tries < _MOST_TRIES and (is_race or retries.is_worth_retrying(error)):
                self._postpone(job)
                return None
            result, failure = failed_result(job.workspace.name, "dream", error, session), _notice_of(error)
        with open_database(self.settings) as connection:
            if result and result.status == "stopped":
                if self.stop_requested:
                    queue.put_back(connection, job)
                return None
            failed_in = self.id if result and result.status == "failed" else None
            queue.finish(connection, job, failed_in=failed_in, error=failure)
        return result

    @abstractmethod
    def dream(self, dream: Dream, job: Job) -> RunResult: ...

    def _postpone(self, job: Job) -> None:
        seconds = retries.DELAYS[job.tries - 1]
        with open_database(self.settings) as connection:
            queue.postpone(connection, job, seconds)
        self._last_retry_at = max(self._last_retry_at, time.monotonic() + seconds)


@dataclass
class Batch(Consumer):
    """A fleet's consumer, which walks the dream flow's chain for many workspaces within one flow run."""

    chain: Chain

    def dream(self, dream: Dream, job: Job) -> RunResult:
        return whole_dream(_RunInBatch(dream, self, job))

    def cancel(self, job: Job) -> None:
        """Finish a job whose dream a person has cancelled. That dream is neither caught up nor overdue."""
        with open_database(self.settings) as connection, connection.transaction():
            skip_due_dreams(Store(connection, job.workspace.id))
            queue.finish(connection, job)


def _is_wanted(dream: Dream, job: Job) -> bool:
    """Whether the job still needs a dream. A pause stops only the scheduled dreams, not the requested ones."""
    is_paused = not job.requested and pauses_in_force(dream.store).switched_off
    return dream.policy.enabled and not is_paused and not job.is_done


def _notice_of(error: Exception) -> Notice:
    """Describe the error for a client of the HTTP server. The details of an unforeseen one go only to the log."""
    if not isinstance(error, SlowwaveError):
        logging.getLogger(__name__).error("A dream broke off.", exc_info=error)
        error = SlowwaveError("The dream broke off. Ask for it again; the worker's log has the cause.")
    return Notice(code=error.code, message=printable(str(error)))


class _RunInBatch(ChainRun):
    """A run whose pages are not Prefect tasks, which would cost more than a small dream does."""

    def __init__(self, dream: Dream, batch: Batch, job: Job) -> None:
        super().__init__(dream, batch.chain)
        self._batch = batch
        dream.session.should_stop = lambda: batch.stop_requested
        self._gives_way_at = time.monotonic() + _FIRST_TRY_SECONDS if job.tries == 1 else None

    def reason_to_stop(self) -> str | None:
        if self._batch.stop_requested:
            return "on request"
        is_long = self._gives_way_at is not None and time.monotonic() > self._gives_way_at
        if is_long and queue.count(self.session.store.connection, most=1, untried=True):
            return "to let other workspaces go first"
        return None
