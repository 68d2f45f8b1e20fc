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


def _old_runs(ledger: Ledger, policy: Policy, size: int) -> list[str]:
    return ledger.store.column(SQL["old_runs"], cutoff=_cutoff(ledger, policy), size=size)


def _pages(ledger: Ledger, policy: Policy, options: Options) -> Iterator[Page]:
    store = ledger.store
    while not store.dry and (
        store.mark(_PRUNED_RUNS)
        or _old_runs(ledger, policy, 1)
        or store.value(SQL["any_of_no_run"], cutoff=_cutoff(ledger, policy))
    ):
        before = ledger.counts.total(), store.mark(_PRUNED_RUNS)
        yield Page([], options.page_size)
        if (ledger.counts.total(), store.mark(_PRUNED_RUNS)) == before:  # the page failed
            return


def _prune(ledger: Ledger, policy: Policy, page: Page) -> None:
    """A run's own row goes first, so that `undo` never meets a run with half of its decisions."""
    store, size = ledger.store, page.context or _PAGE_SIZE
    if not (runs := store.mark(_PRUNED_RUNS)):
        runs = _old_runs(ledger, policy, _RUNS_PER_PAGE)
        store.execute(SQL["delete_runs"], runs=runs)
        ledger.counts["runs_pruned"] += len(runs)
    of_runs = store.execute(SQL["delete_of_runs"], runs=runs, size=size).rowcount
    of_no_run = store.execute(SQL["delete_of_no_run"], cutoff=_cutoff(ledger, policy), size=size).rowcount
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


def history_stage(ledger: Ledger, policy: Policy, options: Options) -> Stage:
    return Stage("prune history", partial(_prune, ledger, policy), partial(_pages, ledger, policy, options))


def old_reports_stage(ledger: Ledger, policy: Policy, notebook: Notebook) -> Stage:
    pages = one_page_if(partial(_old_reports, ledger, policy, notebook))
    return Stage("prune reports", partial(_prune_reports, ledger, policy, notebook), pages, writes_files=True)
