"""Keeps track of the changes to the file that the owner has not reviewed, however many nights ago they were made.

A change is reviewed once the owner has marked it as seen, or has decided on its memory in any interface.
"""

from collections.abc import Collection

from pydantic import BaseModel

from slowwave.owner.insight.file_changes import UPKEEP_VERBS, FileChange, file_changes
from slowwave.store import lifecycle
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock, Store

SQL = queries_beside(__file__)

_KEY = "seen"


class _Seen(BaseModel):
    through: int = 0
    """The number of the last run of which the owner has seen every change."""
    revisions: dict[str, int] = {}
    """The revision at which the owner saw each memory that a later run changed."""


def unseen_changes(store: Store) -> tuple[list[FileChange], int]:
    """Return the unreviewed changes that still stand, latest run first, and the number of the last run that ended."""
    seen = _saved(store)
    runs = {row["id"]: row for row in store.rows(SQL["runs"], after=seen.through, verbs=UPKEEP_VERBS)}
    changes = [change for change in file_changes(store, runs, seen=seen.revisions) if change.stands]
    through = max((run["number"] for run in runs.values() if run["status"] != "running"), default=seen.through)
    return sorted(changes, key=lambda change: -runs[change.run_id]["number"]), through


def mark_seen(store: Store, ids: Collection[str], through: int | None) -> None:
    """Mark the changes to these memories as seen, and with `through` those of every run up to that number."""
    # The mark is saved outside a transaction. That leaves the revision alone, so the next dream can still be skipped.
    with store.holding(Lock.FILE):
        seen, (changes, last) = _saved(store), unseen_changes(store)
        named = [id for change in changes if change.id in ids for id in (change.id, *change.replaced)]
        revisions = seen.revisions | {id: state.revision for id, state in lifecycle.read(store, named).items()}
        through = last if all(change.id in ids for change in changes) else min(max(through or 0, seen.through), last)
        marked = _Seen(through=through, revisions={} if through == last > seen.through else revisions)
        if marked != seen:
            store.save(_KEY, marked)


def _saved(store: Store) -> _Seen:
    return _Seen.model_validate(store.saved(_KEY) or {})
