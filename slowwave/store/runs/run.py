"""One run of a verb: it locks the workspace, commits pages, and records those that failed."""

import secrets
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path

import psycopg

from slowwave.errors import BusyError, ExtensionError, FileError, InputError, PageError, SlowwaveError
from slowwave.progress import progress
from slowwave.results import FailedPage, RunResult
from slowwave.store import connections
from slowwave.store.queries import queries_beside
from slowwave.store.runs import history, retries
from slowwave.store.runs.stage import Page, Stage
from slowwave.store.session import Session
from slowwave.store.store import Lock, as_json
from slowwave.store.workspaces import in_shell
from slowwave.text import printable

SQL = queries_beside(__file__)

ALWAYS_COUNTED = ("promoted", "demoted", "archived", "dangling")

# The server takes a moment to notice that a killed run's connection has closed.
_LOCK_PATIENCE_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Work:
    """A page with its stage and its row in the store. A page that is redone keeps its row in the earlier run."""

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
        session.should_stop = lambda: self.stop_requested
        self.is_resumed = False
        self.flow_run_id = flow_run_id
        self.failed_pages: list[FailedPage] = []
        self._failed_earlier: list[FailedPage] = []
        self._finished_stages: list[str] = []
        self._last_number = 0
        self._stopped = False
        self._staged_too_late = 0
        self._not_before = 0.0
        self._began = time.monotonic()

    @contextmanager
    def recorded(self) -> Iterator[None]:
        """Lock the workspace and keep the run's row. A flow run that is retried continues its earlier row."""
        self._lock()
        try:
            self._begin()
            try:
                yield
            except Exception as error:
                self._end("failed", connections.describe(error))
                raise
            self.tell_of_waiting_lines()
            self._end(self.status, None)
        finally:
            self.session.store.unlock(Lock.RUN)

    def perform(self, stages: Iterable[Stage]) -> None:
        """Do every page of these stages. A page that fails is recorded, and the later ones go on."""
        for stage in stages:
            for work in () if self._stopped else self.watched(self._work(stage), stage, _size_of(stage)):
                try:
                    self.attempt(work)
                except PageError as error:
                    if stage.essential:
                        raise
                    self._fail(work, error)
                    if stage.optional:
                        break

    def watched(self, pages: Iterator[Work], stage: Stage, size: int | None) -> Iterator[Work]:
        """Pass the pages on, and show the stage's progress meanwhile."""
        with progress(stage.name.capitalize(), size) as advance:
            for work in pages:
                yield work
                advance(len(work.page.ids))

    def attempt(self, work: Work) -> None:
        """Commit a page, and try again if its error may pass. In a flow, the page's task does the trying."""
        tries_again = retries.backoff()
        while True:
            try:
                self.commit(work)
                return
            except PageError as error:
                if not tries_again(error):
                    raise

    def commit(self, work: Work) -> Counter[str]:
        """Do one page, and return what it counted."""
        session, counted = self.session, self.session.counts.copy()
        while time.monotonic() < self._not_before and not self.stop_requested:
            time.sleep(0.1)
        with self._as_page_errors(), nullcontext() if work.stage.writes_files else session.transaction():
            work.stage.apply(work.page)
            with session.transaction():
                self._save_page(work, "committed", None)
        counted = session.counts - counted
        if work.stage.promotes:
            self._staged_too_late = 0
        elif work.redone:
            self._staged_too_late += counted["staged"]
        return counted

    @contextmanager
    def _as_page_errors(self) -> Iterator[None]:
        """Turn any error into a PageError, except bad input and a busy workspace, which end the whole run."""
        try:
            self._reconnect()
            yield
        except (InputError, BusyError):
            raise
        except Exception as error:
            transient = retries.is_worth_retrying(error)
            if transient:
                self._not_before = time.monotonic() + retries.wait_asked_for(error)
            # The cause is not chained: PostgreSQL's details quote rows, and Prefect logs the whole chain.
            cause, gist = _describe(error)
            raise PageError(cause, transient, gist) from None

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
        """Yield what is left of a stage, until the run is told to stop."""
        for work in self._pages_left(stage):
            if self.stop_requested:
                self._stopped = True
                self.session.warn("stopped", f"Stopped on request, before {work}. The next run goes on from there.")
                return
            yield work

    def _pages_left(self, stage: Stage) -> Iterator[Work]:
        """Yield the pages that failed in an earlier attempt, then the new ones."""
        run_id, failed = stage.redoes or (self.id, self._failed_earlier)
        is_due = not stage.redoes and stage.name not in self._finished_stages
        for old in (page for page in failed if page.stage == stage.name):
            redone = partial(Work, run_id=run_id, number=old.id, redone=True)
            if old.ids:
                yield redone(stage, Page(old.ids))
                continue
            # It was the stage's only page, or the search for pages failed. Either way, search again.
            found = self._find_pages(stage)
            yield redone(*next(found, (replace(stage, apply=lambda page: None), Page([]))))
            yield from map(self._numbered, found)
            is_due = False
        if is_due:
            yield from map(self._numbered, self._find_pages(stage))
        if not stage.redoes and stage.name not in self._finished_stages:
            self._finished_stages.append(stage.name)

    def _numbered(self, found: tuple[Stage, Page]) -> Work:
        self._last_number += 1
        return Work(*found, self.id, self._last_number)

    def _find_pages(self, stage: Stage) -> Iterator[tuple[Stage, Page]]:
        """Yield the stage's pages. If the search for them keeps failing, yield a page that fails with its error."""
        store, tries_again = self.session.store, retries.backoff()
        while True:
            try:
                with self._as_page_errors():
                    for loaded, page in enumerate(stage.pages()):
                        if stage.adds_rows:
                            store.refresh_statistics(loaded)
                        yield stage, page
                    if stage.adds_rows:
                        store.refresh_statistics()
                return
            except PageError as error:
                if not tries_again(error):
                    yield replace(stage, apply=_raising(PageError(str(error), gist=error.gist))), Page([])
                    return

    def tell_of_waiting_lines(self) -> None:
        """Warn if redone pages stored new lines that no promotion has weighed since."""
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
        """Replace a lost connection, and take the workspace's lock again, which was lost with it."""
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


def _size_of(stage: Stage) -> int | None:
    """Count the ids that a stage expects. A progress bar is not worth failing for, so an error gives None."""
    try:
        return stage.size() if stage.size else None
    except psycopg.Error:
        return None


def _raising(error: PageError) -> Callable[[Page], None]:
    def apply(page: Page) -> None:
        raise error

    return apply


def _describe(error: Exception) -> tuple[str, str]:
    """Return an error's whole cause, and as much of it as cannot quote a memory."""
    kind, cause = type(error).__name__, printable(connections.describe(error))
    if isinstance(error, PageError) and error.gist:
        return cause, error.gist
    if isinstance(error, FileError | OSError) and not isinstance(error, ExtensionError):
        return cause, cause
    if isinstance(error, psycopg.Error | SlowwaveError):
        return cause, f"{kind}."
    place = traceback.extract_tb(error.__traceback__)[-1]
    gist = f"{kind} in {Path(place.filename).name}, line {place.lineno}."
    return f"{cause} (This is a fault in slowwave: {gist})", gist
