"""Keeps what clients store in a workspace within its quota.

Measuring reads every memory, which is too slow for each write. So each write adds its size to a saved estimate, and
the workspace is measured again only on a new day, or before anything is refused. Deleting need not update the estimate.
"""

import json
from collections.abc import Mapping

from slowwave.errors import QuotaError
from slowwave.model.metadata import Value
from slowwave.policy import Policy
from slowwave.results import Storage
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session

SQL = queries_beside(__file__)

_MEMORY_BYTES = 4000
"""About what a memory takes beside its text: its embedding, its state and its entries in the indexes."""
_ROW_BYTES = 100
"""About what any other row takes beside its text."""

_ESTIMATE = "storage_estimate"
_MEGABYTE = 1_000_000


def measure(session: Session, policy: Policy) -> Storage:
    """Return how much of its quota the workspace uses.

    The memories of deleted notes stay stored, so that they can be restored. They count only past one more quota, so
    that deleting a note makes room, and yet sending and deleting notes cannot fill the disk.
    """
    quota = _quota(policy)
    has_folder = session.workspace.folder is not None
    (sizes,) = session.store.rows(SQL["sizes"], per_memory=_MEMORY_BYTES, per_row=_ROW_BYTES, has_folder=has_folder)
    return Storage(used_bytes=sizes["total"] - min(sizes["left_by_notes"], quota), quota_bytes=quota)


def reserve(session: Session, policy: Policy, size: int) -> None:
    """Count `size` more bytes, or raise QuotaError if they do not fit.

    Call this in the transaction that stores them, after `Store.lock_identities` and before they are stored.
    """
    if size <= 0:
        return
    store, today, quota = session.store, session.today.isoformat(), _quota(policy)
    used = (store.saved(_ESTIMATE) or {}).get(today)
    if used is None or used + size > quota:
        used = measure(session, policy).used_bytes
    if used + size > quota:
        raise QuotaError(
            f"The workspace uses {used:,} of its {quota:,} bytes, and this needs {size:,} more, so it was not "
            "stored. Forget memories, delete notes or conversations, or raise `storage.quota_megabytes` in the policy."
        )
    store.save(_ESTIMATE, {today: used + size})


def discard_estimate(session: Session) -> None:
    """Have the next write measure the workspace, because more was stored than had been reserved."""
    with session.transaction():
        session.store.lock_identities()
        session.store.save(_ESTIMATE, None)


def row_size(text: str) -> int:
    """Return the bytes that a text counts for in a row of its own, as a note or a rationale has."""
    return _ROW_BYTES + len(text.encode())


def metadata_size(metadata: Mapping[str, Value] | None) -> int:
    return row_size(json.dumps(metadata or {}, ensure_ascii=False))


def memory_size(text: str, metadata: Mapping[str, Value] | None = None) -> int:
    """Return the bytes that a new memory counts for."""
    return _MEMORY_BYTES + row_size(text) + metadata_size(metadata)


def _quota(policy: Policy) -> int:
    return round(policy.storage.quota_megabytes * _MEGABYTE)
