"""Lists the past nights: what each did to the memory file, and whether it has been undone."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import get_args

from slowwave import reasons
from slowwave.dream import Dream
from slowwave.owner.insight.file_changes import UPKEEP_VERBS, Kind, file_changes
from slowwave.results import Notice, Result
from slowwave.store import memories
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

_LISTED_OF_A_KIND = 15


class NightsChange(Result):
    kind: Kind
    id: str
    text: str
    earlier: list[str]
    """The texts of the entries whose place it took."""
    why: str


class Night(Result):
    """A dream, or another run that changed something."""

    run_id: str
    verb: str
    day: date
    started_at: datetime
    """In the workspace's time zone."""
    status: str
    changed: int
    """The number of its changes, to the file and to the memories outside it."""
    kinds: dict[Kind, int]
    """How many entries it added, changed and removed."""
    changes: list[NightsChange]
    """The first few changes of each kind."""
    retired: int
    """How many memories outside the file it archived or quarantined."""
    undone_by: str | None
    """The run that undid it. Undoing that run makes the changes again."""
    warnings: list[Notice]


def nights(dream: Dream, limit: int, verbs: Sequence[str] = (*UPKEEP_VERBS, "apply")) -> list[Night]:
    """Return the latest runs that are recent enough to undo, newest first."""
    since = dream.session.now - timedelta(days=dream.policy.history.keep_days)
    runs = dream.store.rows(SQL["latest"], verbs=list(verbs), since=since, limit=limit)
    undos = {row["undone"]: row["run_id"] for row in dream.store.rows(SQL["undos"])}
    return [_night(dream, run, _undo_in_force(run["id"], undos)) for run in runs]


def _undo_in_force(run_id: str, undos: dict[str, str]) -> str | None:
    """Follow a run's undo, the undo of that, and so on. An odd number of them leaves it undone, by the last."""
    chain = [run_id]
    while (undo := undos.get(chain[-1])) and undo not in chain:
        chain.append(undo)
    return chain[-1] if len(chain) % 2 == 0 else None


def _night(dream: Dream, run: Row, undone_by: str | None) -> Night:
    made = file_changes(dream.store, [run["id"]])
    listed = [c for kind in get_args(Kind) for c in [each for each in made if each.kind == kind][:_LISTED_OF_A_KIND]]
    texts = memories.full_texts(dream.store, [id for change in listed for id in (change.id, *change.replaced)])
    changes = [
        NightsChange(
            kind=change.kind,
            id=change.id,
            text=texts[change.id],
            earlier=[texts[id] for id in change.replaced if id in texts],
            why=reasons.of_record(change.reason),
        )
        for change in listed
        if change.id in texts
    ]
    kinds, started_at = Counter(change.kind for change in made), run["started_at"].astimezone(dream.policy.zone)
    return Night(
        run_id=run["id"],
        verb=run["verb"],
        day=started_at.date(),
        started_at=started_at,
        status=run["status"],
        changed=len(made) + run["retired"] + run["passages"],
        kinds={kind: kinds[kind] for kind in get_args(Kind) if kinds[kind]},
        changes=changes,
        retired=run["retired"],
        undone_by=undone_by,
        warnings=run["warnings"],
    )
