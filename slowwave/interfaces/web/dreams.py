"""The dreams that clients ask for: a bounded queue, and a few processes that work through it.

A dream keeps a core busy, so in a thread it would hold up every request. Each is a job in PostgreSQL until it has
ended, so none is lost when the server stops.
"""

import logging
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from typing import Literal

from slowwave.errors import SlowwaveError
from slowwave.interfaces.web.errors import RefusedError
from slowwave.interfaces.web.limits import MAX_WAITING_DREAMS
from slowwave.owner.health.schedule import fleet_of
from slowwave.results import Notice, Result
from slowwave.scheduling import queue
from slowwave.settings import Settings
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.workspaces import Name
from slowwave.workspace import Workspace

_IDLE_SECONDS = 60
_SECONDS_TO_END = 30


class DreamState(Result):
    state: Literal["waiting", "running", "idle"]
    """Of those that were asked for, or wait in a fleet's queue. `runs` has the outcome, and the scheduled ones."""
    error: Notice | None = None
    """Why the latest one could not be carried out."""


class Dreams:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._workers = settings, 0
        self._change = threading.Condition()
        self._closed = False
        self._errors: dict[str, Notice | None] = {}
        self.waiting: list[str] = []
        self.running: set[str] = set()

    def resume(self) -> None:
        """Take up what an earlier server left. In a fleet, the batches do."""
        with open_database(self._settings) as connection:
            left = [] if fleet_of(connection) else queue.waiting(connection)
        for workspace in left:
            self._enqueue(workspace.name)

    def start(self, name: str) -> DreamState:
        """One that is waiting serves for this request too. One that is running may have missed the latest writes."""
        if len(self.waiting) >= MAX_WAITING_DREAMS and name not in self.waiting:
            raise RefusedError("too_many", f"{MAX_WAITING_DREAMS:,} dreams are waiting. Try again later.")
        with open_database(self._settings) as connection:
            queue.add(connection, {workspaces.find(connection, Name(name)).id: datetime.now(UTC)})
        self._enqueue(name)
        return self.state(name)

    def state(self, name: str) -> DreamState:
        with self._change:
            if name in self.running or name in self.waiting:
                return DreamState(state="running" if name in self.running else "waiting")
            if error := self._errors.get(name):
                return DreamState(state="idle", error=error)
        with open_database(self._settings) as connection:
            return DreamState(state="waiting" if queue.waiting(connection, name) else "idle")

    def withdraw(self, name: str) -> None:
        """Drop one that waits, and give one that runs a while to end."""
        with self._change:
            self.waiting = [other for other in self.waiting if other != name]
            self._change.wait_for(lambda: name not in self.running, _SECONDS_TO_END)
            self._errors.pop(name, None)

    def close(self) -> None:
        """Those that run finish their page. Their jobs stay, as do those of the ones that wait."""
        with self._change:
            self._closed = True
            self._change.notify_all()
        for process in multiprocessing.active_children():
            process.terminate()

    def _enqueue(self, name: str) -> None:
        with self._change:
            if name not in self.waiting:
                self.waiting.append(name)
            if self._workers < min(self._settings.concurrency, len(self.running.union(self.waiting))):
                self._workers += 1
                threading.Thread(target=self._work).start()
            self._change.notify_all()

    def _work(self) -> None:
        process = _new_process()
        for name in iter(self._next, None):
            failure = None
            try:
                self._serve(name, process)
            except SlowwaveError as error:
                failure = error
            except Exception:
                failure = SlowwaveError("The dream broke off. Ask for it again; the server's log has the cause.")
                if not self._closed:
                    logging.getLogger(__name__).exception("The dream of %r broke off.", name)
                process.shutdown()  # It may have been killed.
                process = _new_process()
            self._end(name, failure)
        process.shutdown()

    def _serve(self, name: str, process: ProcessPoolExecutor) -> None:
        """The job of a dream that does not reach its end stays, for the next server or batch."""
        with open_database(self._settings) as connection:
            workspace = workspaces.find(connection, Name(name))
        with queue.take(self._settings, workspace) as job:
            if self._closed:  # while it waited for a batch
                return
            process.submit(_dream, name).result()
            if job:
                with open_database(self._settings) as connection:
                    queue.end(connection, job)

    def _next(self) -> str | None:
        """None ends the worker, and frees its process's memory."""

        def first_free() -> str | None:
            return next((name for name in self.waiting if name not in self.running), None)

        with self._change:
            self._change.wait_for(lambda: self._closed or first_free(), _IDLE_SECONDS)
            if self._closed or (name := first_free()) is None:
                self._workers -= 1
                return None
            self.waiting.remove(name)
            self.running.add(name)
            return name

    def _end(self, name: str, failure: SlowwaveError | None) -> None:
        with self._change:
            self.running.remove(name)
            self._errors[name] = Notice(code=failure.code, message=str(failure)) if failure else None
            self._change.notify_all()


def _new_process() -> ProcessPoolExecutor:
    """It starts with its first dream."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent)


def _dream(name: str) -> None:
    if Workspace(Name(name)).dream().status == "stopped":
        raise SlowwaveError("The dream was stopped before its end. Ask for it again.")


def _end_with_parent() -> None:
    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches it too, and would break off the page.
    threading.Thread(target=watch, daemon=True).start()
