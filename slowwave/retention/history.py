"""Bounded history: runs, their pages, decisions and reports go once `history.keep_days` have passed."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from slowwave import files
from slowwave.reports.markdown import reports_folder
from slowwave.runs.stage import Options, Page, Stage, one_page_for
from slowwave.session import Session
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock, Store

SQL = queries_beside(__file__)

_PRUNED_RUNS = "pruned_runs"
_RUNS_PER_PAGE = 100
_PAGE_SIZE = 10_000


def recorded_flow_runs(store: Store) -> list[str]:
    return store.column(SQL["flow_runs"])


def _cutoff(session: Session) -> datetime:
    return session.now - timedelta(days=session.policy.history.keep_days)


def _old_runs(session: Session, size: int) -> list[str]:
    return session.store.column(SQL["old_runs"], cutoff=_cutoff(session), size=size)


def _pages(session: Session, options: Options) -> Iterator[Page]:
    store = session.store
    while not store.scratch and (
        store.mark(_PRUNED_RUNS) or _old_runs(session, 1) or store.value(SQL["any_of_no_run"], cutoff=_cutoff(session))
    ):
        before = session.counts.total(), store.mark(_PRUNED_RUNS)
        yield Page([], options.page_size)
        if (session.counts.total(), store.mark(_PRUNED_RUNS)) == before:  # the page failed
            return


def _prune(session: Session, page: Page) -> None:
    """A run's own row goes first, so that `undo` never meets a run with half of its decisions."""
    store, size = session.store, page.context or _PAGE_SIZE
    if not (runs := store.mark(_PRUNED_RUNS)):
        runs = _old_runs(session, _RUNS_PER_PAGE)
        store.execute(SQL["delete_runs"], runs=runs)
        session.counts["runs_pruned"] += len(runs)
    of_runs = store.execute(SQL["delete_of_runs"], runs=runs, size=size).rowcount
    of_no_run = store.execute(SQL["delete_of_no_run"], cutoff=_cutoff(session), size=size).rowcount
    session.counts["decisions_pruned"] += of_runs + of_no_run
    store.set_mark(_PRUNED_RUNS, runs if of_runs == size else None)


def _old_reports(session: Session) -> list[Path]:
    """Only files that are named, and begin, as slowwave's own do."""
    if session.store.scratch or (folder := reports_folder(session)) is None:
        return []
    first_kept = str(session.local_day(_cutoff(session)))
    dated = (path for path in sorted(folder.glob("????-??-??.md")) if path.stem < first_kept and path.is_file())
    return [path for path in dated if (files.read_bytes(path) or b"").startswith(f"# Dream of {path.stem}".encode())]


def _prune_reports(session: Session, page: Page) -> None:
    with session.store.holding(Lock.FILE):
        for path in _old_reports(session):
            path.unlink(missing_ok=True)
            session.counts["reports_pruned"] += 1


PRUNING = (
    Stage("prune history", _prune, _pages),
    Stage("prune reports", _prune_reports, one_page_for(_old_reports), writes_files=True),
)
