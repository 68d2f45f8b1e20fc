"""Receipts tell a second delivery from a first. They are bounded by age and by number."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session
from slowwave.store.queries import queries_beside
from slowwave.store.store import as_json

SQL = queries_beside(__file__)

_FLOOR = "receipt_floor"
_PAGE_SIZE = 50_000


def floor(session: Session) -> datetime:
    """An event at or before this time might have lost its receipt, so it cannot be counted."""
    by_age = session.now - timedelta(days=session.policy.evidence.receipt_days)
    pruned = session.store.mark(_FLOOR)
    return max(by_age, datetime.fromisoformat(pruned)) if pruned else by_age


def issue(session: Session, times: Mapping[str, datetime]) -> set[str]:
    """The keys that had no receipt yet. Whoever delivers the same event meanwhile waits for this transaction."""
    rows = [{"key": key, "at": at} for key, at in times.items()]
    return set(session.store.column(SQL["issue"], rows=as_json(rows)))


def _cutoff(session: Session) -> datetime | None:
    """The time up to which the next page of receipts goes."""
    cutoff: datetime | None = session.store.value(
        SQL["cutoff"], floor=floor(session), capacity=session.policy.evidence.max_receipts, size=_PAGE_SIZE
    )
    return cutoff


def _pages(session: Session, options: Options) -> Iterator[Page]:
    previous = None
    while (cutoff := _cutoff(session)) and cutoff != previous:  # unchanged, if the page failed
        yield Page([])
        previous = cutoff


def _prune(session: Session, page: Page) -> None:
    store = session.store
    store.lock_identities()
    if cutoff := _cutoff(session):
        session.counts["receipts_pruned"] += store.execute(SQL["prune"], cutoff=cutoff).rowcount
        earlier = store.mark(_FLOOR)
        store.set_mark(_FLOOR, max(cutoff, datetime.fromisoformat(earlier)) if earlier else cutoff)


PRUNE_RECEIPTS = Stage("prune receipts", _prune, _pages)
