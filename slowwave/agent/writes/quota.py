"""Keeps what clients store in a workspace within its quota.

Measuring reads every memory, which is too slow for each write. So each write adds its size to a saved estimate, and
the workspace is measured again only on a new day, or before anything is refused. Deleting need not update the estimate.
"""

from slowwave.errors import QuotaError
from slowwave.policy import Policy
from slowwave.results import Storage
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store

SQL = queries_beside(__file__)

MEMORY_BYTES = 4000
"""About what a memory takes beside its text: its embedding, its state and its entries in the indexes."""
ROW_BYTES = 100
"""About what any other row takes beside its text."""

_ESTIMATE = "storage_estimate"
_MEGABYTE = 1_000_000


def measure(store: Store, policy: Policy) -> Storage:
    """Return how much of its quota the workspace uses.

    The memories of deleted notes stay stored, so that they can be restored. They count only past one more quota, so
    that deleting a note makes room, and yet sending and deleting notes cannot fill the disk.
    """
    quota = round(policy.storage.quota_megabytes * _MEGABYTE)
    (sizes,) = store.rows(SQL["sizes"], per_memory=MEMORY_BYTES, per_row=ROW_BYTES)
    return Storage(used_bytes=sizes["total"] - min(sizes["left_by_notes"], quota), quota_bytes=quota)


def reserve(session: Session, policy: Policy, size: int) -> None:
    """Count `size` more bytes, or raise QuotaError if they do not fit.

    Call this in the transaction that stores them, after `Store.lock_identities` and before they are stored.
    """
    if size <= 0:
        return
    store, today, quota = session.store, session.today.isoformat(), policy.storage.quota_megabytes * _MEGABYTE
    used = (store.saved(_ESTIMATE) or {}).get(today)
    if used is None or used + size > quota:
        used = measure(store, policy).used_bytes
    if used + size > quota:
        raise QuotaError(
            f"The workspace uses {used:,} of its {quota:,.0f} bytes, and this needs {size:,} more, so it was not "
            "stored. Forget memories, delete notes or conversations, or raise `storage.quota_megabytes` in the policy."
        )
    store.save(_ESTIMATE, {today: used + size})


def size_of(*texts: str) -> int:
    """Return the bytes that these texts count for, if each is stored in a row of its own."""
    return sum(len(text.encode()) + ROW_BYTES for text in texts)
