"""Receipts tell a second delivery from a first. They are bounded by age and by number."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import partial

from slowwave.policy import Evidence, Policy
from slowwave.runs.stage import Page, Stage
from slowwave.store.ledger import Ledger
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

_FLOOR = "receipt_floor"
_PAGE_SIZE = 50_000


def floor(ledger: Ledger, limits: Evidence) -> datetime:
    """An event at or before this time might have lost its receipt, so it cannot be counted."""
    by_age = ledger.now - timedelta(days=limits.receipt_days)
    pruned = ledger.store.mark(_FLOOR)
    return max(by_age, datetime.fromisoformat(pruned)) if pruned else by_age


def issue(store: Store, times: Mapping[str, datetime]) -> set[str]:
    """The keys that had no receipt yet. Whoever delivers the same event meanwhile waits for this transaction."""
    rows = [{"key": key, "at": at} for key, at in times.items()]
    return set(store.column(SQL["issue"], rows=as_json(rows)))


def _cutoff(ledger: Ledger, limits: Evidence) -> datetime | None:
    """The time up to which the next page of receipts goes."""
    cutoff: datetime | None = ledger.store.value(
        SQL["cutoff"], floor=floor(ledger, limits), capacity=limits.max_receipts, size=_PAGE_SIZE
    )
    return cutoff


def _pages(ledger: Ledger, limits: Evidence) -> Iterator[Page]:
    previous = None
    while (cutoff := _cutoff(ledger, limits)) and cutoff != previous:  # unchanged, if the page failed
        yield Page([])
        previous = cutoff


def _prune(ledger: Ledger, limits: Evidence, page: Page) -> None:
    store = ledger.store
    store.lock_identities()
    if cutoff := _cutoff(ledger, limits):
        receipts = store.table("receipts")
        ledger.counts["receipts_pruned"] += receipts.where(receipts["at"] <= cutoff).delete()
        earlier = store.mark(_FLOOR)
        store.set_mark(_FLOOR, max(cutoff, datetime.fromisoformat(earlier)) if earlier else cutoff)


def pruning_stage(ledger: Ledger, policy: Policy) -> Stage:
    limits = policy.evidence
    return Stage("prune receipts", partial(_prune, ledger, limits), partial(_pages, ledger, limits))
