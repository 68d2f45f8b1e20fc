"""Records when an application stated a memory, and with what metadata.

A fact may be stated many times, say in two conversations, so a memory has any number of occurrences. The fragment
`occurrences` in `fragments.sql` reads them, together with those that a memory gets from its duplicates and citations.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from slowwave.model.metadata import Value
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)


@dataclass(frozen=True, slots=True)
class Occurrence:
    memory_id: str
    time: datetime
    metadata: Mapping[str, Value]


def add(store: Store, occurrences: Sequence[Occurrence]) -> None:
    """Store those of the occurrences that are new. The caller must have called `Store.lock_identities`."""
    store.execute(SQL["add"], rows=as_json(occurrences))


def inherit(store: Store, heir_id: str, ids: Collection[str]) -> None:
    """Give a new memory the occurrences of the memories that it was made from."""
    rows = store.rows(SQL["of_memories"], ids=list(ids))
    add(store, [Occurrence(heir_id, row["time"], row["metadata"]) for row in rows])


def correct(store: Store, id: str, time: datetime | None, metadata: Mapping[str, Value] | None) -> None:
    """Replace the time, the metadata or both in all of a memory's occurrences. None leaves that part as it is."""
    if time is None and metadata is None:
        return
    if not store.value(SQL["has_own"], id=id):
        latest = store.rows(SQL["of_memories"], ids=[id])[-1]
        add(store, [Occurrence(id, latest["time"], {})])
    store.execute(SQL["correct"], id=id, time=time, metadata=None if metadata is None else as_json(metadata))
