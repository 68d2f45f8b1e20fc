"""Sums up what runs did to the memory file: which entries they added, changed and removed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from slowwave.store.queries import queries_beside
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

Kind = Literal["added", "changed", "removed"]

UPKEEP_VERBS = ["dream", "repair", "promote", "sweep", "edit", "retry"]
"""The runs in which slowwave chooses. In the others, such as `review` and `undo`, the owner does."""


@dataclass(frozen=True, slots=True)
class FileChange:
    kind: Kind
    id: str
    """The entry that came in or, for a removal, the one that left."""
    replaced: tuple[str, ...]
    """The entries whose place a changed one took."""
    reason: str
    """The reason as the history stores it."""
    run_id: str
    stands: bool
    """Whether the entry is still in the file, or still out of it, as the runs left it."""


def file_changes(store: Store, run_ids: Collection[str], *, seen: Mapping[str, int] | None = None) -> list[FileChange]:
    """Return the net effect of these runs, most valuable entry first. An entry that came and went is left out.

    Given `seen`, the revision at which the owner saw each memory, only what they have yet to review counts.
    """
    marks = None if seen is None else as_json(seen)
    rows = store.rows(SQL["net_changes"], runs=list(run_ids), seen=marks, upkeep=UPKEEP_VERBS)
    replaced: dict[str, list[str]] = {row["id"]: [] for row in rows if row["came_in"]}
    for row in rows:
        if heir := next((id for id in row["successors"] if id in replaced and not row["came_in"]), None):
            replaced[heir].append(row["id"])
    gave_way = {id for ids in replaced.values() for id in ids}
    changes = []
    for row in rows:
        earlier = tuple(replaced.get(row["id"], ()))
        kind: Kind = "changed" if earlier else "added" if row["came_in"] else "removed"
        if row["id"] not in gave_way:
            changes.append(FileChange(kind, row["id"], earlier, row["reason"], row["run_id"], row["stands"]))
    return changes
