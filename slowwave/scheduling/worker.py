"""Takes jobs from the queue and runs their dreams, in a fleet's batches and in the HTTP server's processes."""

import logging
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import KW_ONLY, dataclass

from slowwave.errors import BusyError, NotFoundError, ServiceError, SlowwaveError
from slowwave.owner.health.checks import failed_result
from slowwave.owner.health.schedule import pauses_in_force
from slowwave.results import Notice, RunResult
from slowwave.scheduling import queue
from slowwave.scheduling.queue import Job
from slowwave.settings import Settings
from slowwave.store.access import open_database
from slowwave.store.runs import retries
from slowwave.store.store import Store
from slowwave.text import printable

POLL_SECONDS = 0.25

_MOST_TRIES = len(retries.DELAYS) + 1
_PASSING = (BusyError, NotFoundError, ServiceError)
"""Another run has just begun in the workspace, it has just been renamed or removed, or a server is restarting."""


@dataclass
class Worker:
    """Takes jobs one at a time, and finishes, postpones or puts back each."""

    settings: Settings
    dream: Callable[[Job], RunResult | None]
    """Runs a job's dream. It returns None if a person has stopped the dream, which ends the job."""
    _: KW_ONLY
    only_requested: bool = False
    stop_requested: bool = False
    """Set by a signal handler. The current page finishes, and its job stays in the queue."""
    _last_retry_at: float = 0

    def jobs(self) -> Generator[Job, None, None]:
        """Yield jobs, each locked until the next is asked for. It waits for those that it has postponed itself."""
        while not self.stop_requested:
            awaits_retry = time.monotonic() < self._last_retry_at
            with queue.take(self.settings, requested=self.only_requested) as job:
                if job:
                    yield job
                elif awaits_retry:
                    time.sleep(POLL_SECONDS)
                else:
                    return

    def run(self, job: Job) -> RunResult | None:
        """Run the job's dream, and record the outcome in the queue. Returns None unless a dream ran to its end."""
        result, failure = None, None
        try:
            if job.tries > _MOST_TRIES:
                raise SlowwaveError(
                    f"The dream broke off {_MOST_TRIES} times, so it was given up until it is next due or asked for. "
                    "It may need more memory than the worker has; `slowwave dream` shows how far it gets."
                )
            if self._is_wanted(job):
                # In the main thread, Prefect would take SIGTERM over and break the dream off wherever it stands.
                with ThreadPoolExecutor(1) as thread:
                    result = thread.submit(copy_context().run, self.dream, job).result()
        except Exception as error:
            if job.tries < _MOST_TRIES and (isinstance(error, _PASSING) or retries.is_worth_retrying(error)):
                self._postpone(job)
                return None
            result, failure = failed_result(job.workspace.name, "dream", error), _notice_of(error)
        with open_database(self.settings) as connection:
            if result and result.status == "stopped":
                queue.put_back(connection, job)
                return None
            queue.finish(connection, job, failure)
        return result

    def _is_wanted(self, job: Job) -> bool:
        """Tell whether the job still needs a dream. A pause stops only the scheduled dreams, not the requested ones."""
        with open_database(self.settings) as connection:
            is_paused = pauses_in_force(Store(connection, job.workspace.id)).switched_off
        return not job.is_done and (job.requested or not is_paused)

    def _postpone(self, job: Job) -> None:
        seconds = retries.DELAYS[job.tries - 1]
        with open_database(self.settings) as connection:
            queue.postpone(connection, job, seconds)
        self._last_retry_at = max(self._last_retry_at, time.monotonic() + seconds)


def _notice_of(error: Exception) -> Notice:
    """Describe the error for a client of the HTTP server. The details of an unforeseen one go only to the log."""
    if not isinstance(error, SlowwaveError):
        logging.getLogger(__name__).error("A dream broke off.", exc_info=error)
        error = SlowwaveError("The dream broke off. Ask for it again; the worker's log has the cause.")
    return Notice(code=error.code, message=printable(str(error)))
