"""Deletes runs, with their pages, decisions and reports, once they are older than `history.keep_days`."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.report_files import daily_reports
from slowwave.policy import Policy
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Options, Page, Stage, one_page_if
from slowwave.store.session import Session
from slowwave.store.store import Lock

SQL = queries_beside(__file__)

_PRUNED_RUNS = "pruned_runs"
_RUNS_PER_PAGE = 100
_PAGE_SIZE = 10_000


def _cutoff(session: Session, policy: Policy) -> datetime:
    return session.now - timedelta(days=policy.history.keep_days)


def history_stage(session: Session, policy: Policy, options: Options) -> Stage:
    cutoff = _cutoff(session, policy)
    prune = partial(_prune, session, cutoff, options.page_size or _PAGE_SIZE)
    return Stage("prune history", prune, partial(_pages, session, cutoff))


def _pages(session: Session, cutoff: datetime) -> Iterator[Page]:
    store = session.store
    if store.dry:
        return
    decisions = store.table("decisions")
    of_no_run = decisions.where(decisions["at"] < cutoff, run_id=None)  # These were made by hand or by `write`.
    while store.saved(_PRUNED_RUNS) or store.column(SQL["old_runs"], cutoff=cutoff, size=1) or of_no_run.exist():
        before = session.counts.total(), store.saved(_PRUNED_RUNS)
        yield Page([])
        if (session.counts.total(), store.saved(_PRUNED_RUNS)) == before:  # Nothing changed, so the page failed.
            return


def _prune(session: Session, cutoff: datetime, size: int, page: Page) -> None:
    """Delete one batch of old history. A run's row goes before its decisions, so `undo` never finds half a run."""
    store = session.store
    if not (runs := store.saved(_PRUNED_RUNS)):
        runs = store.column(SQL["old_runs"], cutoff=cutoff, size=_RUNS_PER_PAGE)
        store.table("pages").where(run_id=runs).delete()
        session.counts["runs_pruned"] += store.table("runs").where(id=runs).delete()
    of_runs = store.execute(SQL["delete_of_runs"], runs=runs, size=size).rowcount
    of_no_run = store.execute(SQL["delete_of_no_run"], cutoff=cutoff, size=size).rowcount
    session.counts["decisions_pruned"] += of_runs + of_no_run
    store.save(_PRUNED_RUNS, runs if of_runs == size else None)


def _old_reports(session: Session, policy: Policy, notebook: Notebook) -> list[Path]:
    """Return the daily reports that have expired."""
    if session.store.dry:
        return []
    first_kept = str(session.local_day(_cutoff(session, policy)))
    return [path for folder in notebook.reports_folders for path in daily_reports(folder) if path.stem < first_kept]


def _prune_reports(session: Session, policy: Policy, notebook: Notebook, page: Page) -> None:
    with session.store.holding(Lock.FILE):
        for path in _old_reports(session, policy, notebook):
            path.unlink(missing_ok=True)
            session.counts["reports_pruned"] += 1


def old_reports_stage(session: Session, policy: Policy, notebook: Notebook) -> Stage:
    pages = one_page_if(partial(_old_reports, session, policy, notebook))
    return Stage("prune reports", partial(_prune_reports, session, policy, notebook), pages, writes_files=True)
