"""One run of a verb: it holds the workspace, commits pages, and keeps account of those that failed."""

import secrets
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain

import psycopg

from slowwave.errors import BusyError, ExtensionError, FileError, InputError, PageError, SlowwaveError
from slowwave.progress import progress
from slowwave.results import FailedPage, RunResult
from slowwave.store import connections
from slowwave.store.queries import queries_beside
from slowwave.store.runs import history
from slowwave.store.runs.stage import Page, Stage
from slowwave.store.session import Session
from slowwave.store.store import Lock, as_json
from slowwave.store.workspaces import in_shell
from slowwave.text import printable

SQL = queries_beside(__file__)

ALWAYS_COUNTED = ("promoted", "demoted", "archived", "dangling")

RETRY_SECONDS = (1, 3, 9)
"""The waits before a page that met a passing fault is tried again."""

# The server takes a moment to notice that a killed run's connection has closed.
_LOCK_PATIENCE_SECONDS = 2.0
_WEIGHING_STAGES = ("promote", "propose", "propose promote", "propose edit")


@dataclass(frozen=True, slots=True)
class Work:
    """A page, and the row that stands for it. A page that is redone keeps its row in the earlier run."""

    stage: Stage
    page: Page
    run_id: str
    number: int
    redone: bool = False

    def __str__(self) -> str:
        ids = self.page.ids
        span = f": {ids[0]} to {ids[-1]}" if len(ids) > 1 else "".join(f": {id}" for id in ids)
        return f"{self.stage.name} page {self.number}{span}"


class Run:
    def __init__(self, session: Session, verb: str, flow_run_id: str | None = None) -> None:
        self.session = session
        self.verb = verb
        self.id = secrets.token_hex(4)
        self.stop_requested = False
        """Set from a signal handler. The current page finishes, and no other starts."""
        self.cancelled = False
        self.is_resumed = False
        self.flow_run_id = flow_run_id
        self.failed_pages: list[FailedPage] = []
        self._failed_earlier: list[FailedPage] = []
        self._finished_stages: list[str] = []
        self._last_number = 0
        self._stopped = False
        self._staged_too_late = 0
        self._began = time.monotonic()

    @contextmanager
    def recorded(self) -> Iterator[None]:
        """Hold the workspace and keep the run's row. A flow run that is retried continues its earlier row."""
        self._lock()
        try:
            self._begin()
            try:
                yield
            except Exception as error:
                self._end("failed", connections.describe(error))
                raise
            self._tell_of_waiting_lines()
            self._end(self.status, None)
        finally:
            self.session.store.unlock(Lock.RUN)

    def perform(self, stages: Iterable[Stage]) -> None:
        """The one loop over pages. One that fails is recorded, and the later ones go on."""
        for stage in stages:
            for work in () if self._stopped else self.watched(self._work(stage), stage):
                try:
                    self.attempt(work)
                except PageError as error:
                    if stage.essential:
                        raise
                    self._fail(work, error)
                    if stage.optional:
                        break

    def watched(self, pages: Iterator[Work], stage: Stage) -> Iterator[Work]:
        """Under Prefect, progress shows in its UI too."""
        with progress(stage.name.capitalize(), stage.size and stage.size()) as advance:
            for work in pages:
                yield work
                advance(len(work.page.ids))

    def attempt(self, work: Work) -> None:
        """Under Prefect, a task with retries."""
        self.commit(work)

    def reason_to_stop(self) -> str | None:
        """Asked before each page."""
        return "on request" if self.stop_requested else None

    def commit(self, work: Work) -> Counter[str]:
        """Do one page and return what it counted. Bad input ends the run; any other error is a PageError."""
        session, counted = self.session, self.session.counts.copy()
        try:
            self._reconnect()
            with nullcontext() if work.stage.writes_files else session.transaction():
                work.stage.apply(work.page)
                with session.transaction():
                    self._save_page(work, "committed", None)
        except (InputError, BusyError):
            raise
        except (psycopg.Error, SlowwaveError, OSError) as error:
            # Unchained: PostgreSQL's details quote rows, and Prefect logs the whole chain.
            cause = printable(connections.describe(error))
            quotes_nothing = isinstance(error, FileError | OSError) and not isinstance(error, ExtensionError)
            gist = cause if quotes_nothing else f"{type(error).__name__}."
            raise PageError(
                cause, connections.is_transient(error) or getattr(error, "transient", False), gist
            ) from None
        counted = session.counts - counted
        if work.stage.name in _WEIGHING_STAGES:
            self._staged_too_late = 0
        elif work.redone:
            self._staged_too_late += counted["staged"]
        return counted

    def _fail(self, work: Work, error: PageError) -> None:
        self._reconnect()
        with self.session.transaction():
            self._save_page(work, "skipped" if work.stage.optional else "failed", str(error))
        if work.stage.optional:
            work.stage.optional(error)
        self.failed_pages += [p for p in history.failed_pages(self.session, work.run_id) if p.id == work.number]

    @property
    def status(self) -> str:
        return "failed" if self.failed_pages else "stopped" if self._stopped else "completed"

    @property
    def counts(self) -> dict[str, int]:
        return dict.fromkeys(ALWAYS_COUNTED, 0) | dict(self.session.counts)

    def result(self) -> RunResult:
        session = self.session
        return RunResult(
            run_id=None if session.store.dry else session.run_id,
            verb=self.verb,
            workspace=session.workspace.name,
            status=self.status,
            dry_run=session.store.dry,
            counts=self.counts,
            failed_pages=self.failed_pages,
            warnings=session.warnings,
            decisions=history.sample_decisions(session.store, [self.id]),
            report=str(session.report) if session.report else None,
        )

    def _work(self, stage: Stage) -> Iterator[Work]:
        """What is left of a stage: the pages that failed in an earlier attempt, then new ones."""
        run_id, failed = stage.redoes or (self.id, self._failed_earlier)
        redone = [Work(stage, Page(p.ids), run_id, p.id, redone=True) for p in failed if p.stage == stage.name]
        is_due = not stage.redoes and stage.name not in self._finished_stages
        for work in chain(redone, self._new_work(stage) if is_due else ()):
            if reason := self.reason_to_stop():
                self._stopped = True
                self.session.warn("stopped", f"Stopped {reason}, before {work}. The next run goes on from there.")
                return
            yield work
        if is_due:
            self._finished_stages.append(stage.name)

    def _new_work(self, stage: Stage) -> Iterator[Work]:
        for loaded, page in enumerate(stage.pages()):
            if stage.adds_rows:
                self.session.store.refresh_statistics(loaded)
            self._last_number += 1
            yield Work(stage, page, self.id, self._last_number)
        if stage.adds_rows:
            self.session.store.introduce_to_planner()

    def _tell_of_waiting_lines(self) -> None:
        if self._staged_too_late:
            self.session.warn(
                "awaiting_promotion",
                f"New lines from the redone pages ({self._staged_too_late:,}) are stored, and the next dream weighs "
                f"them. To do that now, run `slowwave promote {in_shell(self.session.workspace.name, '-w')}`.",
            )

    def _begin(self) -> None:
        session, store = self.session, self.session.store
        with session.transaction():
            if earlier := store.row(SQL["earlier_attempt"], flow_run=self.flow_run_id):
                self.id, self._last_number = earlier["id"], earlier["last_page"]
                self._finished_stages, self.is_resumed = earlier["finished_stages"], True
                session.counts.update(earlier["counts"])
            for id in store.column(SQL["mark_interrupted"], run=self.id):
                session.counts["interrupted_runs"] += 1
                session.warn("run_interrupted", f"Run {id} was interrupted. What it had committed stands.")
            store.execute(SQL["begin"], run=self.id, verb=self.verb, flow_run=self.flow_run_id, now=session.now)
        session.run_id = self.id
        self._failed_earlier = history.failed_pages(session, self.id)

    def _end(self, status: str, error: str | None) -> None:
        self._reconnect()
        finished = self.session.now + timedelta(seconds=time.monotonic() - self._began)
        with self.session.transaction():
            self._save_progress()
            self.session.store.execute(SQL["end"], run=self.id, status=status, error=error, finished=finished)

    def _save_page(self, work: Work, status: str, error: str | None) -> None:
        self.session.store.execute(
            SQL["save_page"],
            run=work.run_id,
            number=work.number,
            stage=work.stage.name,
            status=status,
            size=len(work.page.ids),
            ids=work.page.ids if error else [],
            error=error,
        )
        if work.run_id != self.id:
            self.session.store.execute(SQL["complete_if_mended"], run=work.run_id)
        self._save_progress()

    def _save_progress(self) -> None:
        counts, warnings = as_json(self.counts), as_json(self.session.warnings)
        self.session.store.execute(
            SQL["save_progress"], run=self.id, stages=self._finished_stages, counts=counts, warnings=warnings
        )

    def _reconnect(self) -> None:
        """The lock went with a lost connection, so it must be won again."""
        store = self.session.store
        if store.connection.closed and not store.dry:
            store.connection = connections.connect(store.url)
            self._lock()

    def _lock(self) -> None:
        deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
        while not self.session.store.try_lock(Lock.RUN):
            if time.monotonic() > deadline:
                raise BusyError(
                    f"Another run holds the workspace '{self.session.workspace.name}'. "
                    "Try again once it has finished; `slowwave runs` shows it."
                )
            time.sleep(0.1)
