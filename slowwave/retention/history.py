"""Bounded history: runs, their pages, decisions and reports go once `history.keep_days` have passed."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from slowwave import files
from slowwave.ingest.notes import Notebook
from slowwave.policy import Policy
from slowwave.runs.stage import Options, Page, Stage, one_page_if
from slowwave.store.ledger import Ledger
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock

SQL = queries_beside(__file__)

_PRUNED_RUNS = "pruned_runs"
_RUNS_PER_PAGE = 100
_PAGE_SIZE = 10_000


def _cutoff(ledger: Ledger, policy: Policy) -> datetime:
    return ledger.now - timedelta(days=policy.history.keep_days)


def history_stage(ledger: Ledger, policy: Policy, options: Options) -> Stage:
    cutoff = _cutoff(ledger, policy)
    prune = partial(_prune, ledger, cutoff, options.page_size or _PAGE_SIZE)
    return Stage("prune history", prune, partial(_pages, ledger, cutoff))


def _pages(ledger: Ledger, cutoff: datetime) -> Iterator[Page]:
    store = ledger.store
    if store.dry:
        return
    decisions = store.table("decisions")
    of_no_run = decisions.where(decisions["at"] < cutoff, run_id=None)  # those by hand, and by `write`
    while store.mark(_PRUNED_RUNS) or store.column(SQL["old_runs"], cutoff=cutoff, size=1) or of_no_run.exist():
        before = ledger.counts.total(), store.mark(_PRUNED_RUNS)
        yield Page([])
        if (ledger.counts.total(), store.mark(_PRUNED_RUNS)) == before:  # the page failed
            return


def _prune(ledger: Ledger, cutoff: datetime, size: int, page: Page) -> None:
    """A run's own row goes first, so that `undo` never meets a run with half of its decisions."""
    store = ledger.store
    if not (runs := store.mark(_PRUNED_RUNS)):
        runs = store.column(SQL["old_runs"], cutoff=cutoff, size=_RUNS_PER_PAGE)
        store.table("pages").where(run_id=runs).delete()
        ledger.counts["runs_pruned"] += store.table("runs").where(id=runs).delete()
    of_runs = store.execute(SQL["delete_of_runs"], runs=runs, size=size).rowcount
    of_no_run = store.execute(SQL["delete_of_no_run"], cutoff=cutoff, size=size).rowcount
    ledger.counts["decisions_pruned"] += of_runs + of_no_run
    store.set_mark(_PRUNED_RUNS, runs if of_runs == size else None)


def _old_reports(ledger: Ledger, policy: Policy, notebook: Notebook) -> list[Path]:
    """Only files that are named, and begin, as slowwave's own do."""
    if ledger.store.dry or (folder := notebook.reports_folder) is None:
        return []
    first_kept = str(ledger.local_day(_cutoff(ledger, policy)))
    dated = (path for path in sorted(folder.glob("????-??-??.md")) if path.stem < first_kept and path.is_file())
    return [path for path in dated if (files.read_bytes(path) or b"").startswith(f"# Dream of {path.stem}".encode())]


def _prune_reports(ledger: Ledger, policy: Policy, notebook: Notebook, page: Page) -> None:
    with ledger.store.holding(Lock.FILE):
        for path in _old_reports(ledger, policy, notebook):
            path.unlink(missing_ok=True)
            ledger.counts["reports_pruned"] += 1


def old_reports_stage(ledger: Ledger, policy: Policy, notebook: Notebook) -> Stage:
    pages = one_page_if(partial(_old_reports, ledger, policy, notebook))
    return Stage("prune reports", partial(_prune_reports, ledger, policy, notebook), pages, writes_files=True)
