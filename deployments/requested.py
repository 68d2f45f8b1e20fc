"""The worker processes that the HTTP server starts for the jobs that its clients have requested.

A dream keeps a core busy, so in one of the server's threads it would slow down every request.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess

from slowwave.deployments import calls
from slowwave.errors import ServiceError
from slowwave.scheduling import queue
from slowwave.scheduling.sigterm import finishing_the_page
from slowwave.scheduling.worker import POLL_SECONDS, Worker
from slowwave.settings import Settings, load_settings
from slowwave.store.access import open_database

_IDLE_SECONDS = 60
"""A worker that has had no job for this long exits, which frees its memory."""


@contextmanager
def supervising(settings: Settings) -> Iterator[None]:
    """Keep a worker for each requested job, up to `concurrency`.

    When the block ends, the workers finish their current page, and their jobs stay in the queue.
    """
    ended = threading.Event()

    def supervise() -> None:
        workers: list[BaseProcess] = []
        while not ended.wait(1):
            workers = [worker for worker in workers if worker.is_alive()]
            with suppress(ServiceError), open_database(settings) as connection:  # If it is down, look again soon.
                for _ in range(queue.count(connection, most=settings.concurrency, requested=True) - len(workers)):
                    workers.append(multiprocessing.get_context("spawn").Process(target=_work))
                    workers[-1].start()
        while workers := [worker for worker in workers if worker.is_alive()]:
            for worker in workers:
                worker.terminate()
            time.sleep(POLL_SECONDS)

    threading.Thread(target=supervise).start()
    try:
        yield
    finally:
        ended.set()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the worker too, and would break off its page.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    worker, last_job = Worker(load_settings(), calls.dream_requested, only_requested=True), time.monotonic()
    # The supervisor starts another worker once the database is back.
    with suppress(ServiceError), finishing_the_page(worker):
        while not worker.stop_requested and time.monotonic() < last_job + _IDLE_SECONDS:
            for job in worker.jobs():
                worker.run(job)
                last_job = time.monotonic()
            time.sleep(POLL_SECONDS)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
