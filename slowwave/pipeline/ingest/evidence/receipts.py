"""Keeps a receipt for each event, so that a second delivery is recognised. Old and surplus receipts are pruned."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from slowwave.pipeline.ingest.evidence.events import Event
from slowwave.policy import Evidence, Policy
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Page, Stage
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

KEY_REUSED = "its id or idempotency key was already used for something else. Send it again with a new one."

_FLOOR = "receipt_floor"
_PAGE_SIZE = 50_000


def floor(session: Session, limits: Evidence) -> datetime:
    """Return the time up to which receipts may have been pruned. Events that old could count twice, so are refused."""
    by_age = session.now - timedelta(days=limits.receipt_days)
    pruned = session.store.saved(_FLOOR)
    return max(by_age, datetime.fromisoformat(pruned)) if pruned else by_age


def issue(store: Store, events: Mapping[str, Event]) -> set[str]:
    """Store receipts, and return the keys that were new. A concurrent duplicate waits for this transaction."""
    rows = [{"key": key, "at": event.time, "content_hash": event.content_hash} for key, event in events.items()]
    return set(store.column(SQL["issue"], rows=as_json(rows)))


def content_hashes(store: Store, keys: list[str]) -> dict[str, str | None]:
    """Return the hash of what each receipt was issued for. Those of earlier releases have none."""
    rows = store.rows(SQL["content_hashes"], keys=keys) if keys else []
    return {row["key"]: row["content_hash"] for row in rows}


def pruning_stage(session: Session, policy: Policy) -> Stage:
    store, limits = session.store, policy.evidence

    def next_cutoff() -> Any:
        """Return the time up to which the next page should delete receipts, or None if none is due."""
        return store.value(SQL["cutoff"], floor=floor(session, limits), capacity=limits.max_receipts, size=_PAGE_SIZE)

    def pages() -> Iterator[Page]:
        previous = None
        while (cutoff := next_cutoff()) and cutoff != previous:  # The cutoff stays the same if the page failed.
            yield Page([])
            previous = cutoff

    def prune(page: Page) -> None:
        store.lock_identities()
        if cutoff := next_cutoff():
            receipts = store.table("receipts")
            session.counts["receipts_pruned"] += receipts.where(receipts["at"] <= cutoff).delete()
            earlier = store.saved(_FLOOR)
            store.save(_FLOOR, max(cutoff, datetime.fromisoformat(earlier)) if earlier else cutoff)

    return Stage("prune receipts", prune, pages)
