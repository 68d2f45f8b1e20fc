"""What the editor has read, and whether it is still at work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from slowwave.model.line import CONVERSATION, Line
from slowwave.store import turns
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store

SQL = queries_beside(__file__)

ROUND_KEY = "editor_round"
"""The saved state of the requests that are under way. Dropping it loses nothing, as their lines are asked again."""
PATIENCE = timedelta(days=7)
"""How long unread notes wait for a silent editor before the judge takes them over."""

_ANSWERED = "editor_answered_on"
_FAILING = "editor_failing_since"


@dataclass(frozen=True, slots=True)
class Reading:
    version: str
    """The note's version when its citations were last brought up to date."""
    complete: bool
    """The editor has read every line of that version."""


def of_all_notes(store: Store) -> dict[str, Reading]:
    return {row["path"]: Reading(row["version"], row["complete"]) for row in store.rows(SQL["all"])}


def keys_read(store: Store, path: str) -> set[str]:
    return set(store.value(SQL["keys"], path=path) or ())


def record(
    store: Store,
    path: str,
    version: str,
    lines: Sequence[Line],
    newly_read: Collection[str] = (),
    *,
    followed: bool = False,
) -> None:
    """Store which of a note's present lines have been read. A line that has left the note is unread if it returns.

    A stored version changes only once the citations have `followed` the note to the new one.
    """
    keys = keys_read(store, path).union(newly_read)
    read = [line for line in lines if line.key in keys]
    store.execute(
        SQL["record"],
        path=path,
        version=version,
        followed=followed,
        complete=len(read) == len(lines),
        keys=sorted({line.key for line in read}),
        stated_ids=sorted({id for line in read for id in line.stated_ids}),
    )


def unread(store: Store, places: Collection[tuple[str, str]]) -> None:
    """Have the editor read these lines again. Each is given by its path and its key."""
    for path, key in places:
        store.execute(SQL["unread"], path=path, key=key)
    turns.set_unread(store, [key for path, key in places if path.startswith(CONVERSATION)], unread=True)


def memories_read(store: Store) -> set[str]:
    """Return the ids of the memories whose lines the editor has read."""
    return set(store.column(SQL["memories"]))


def note_answer(session: Session) -> None:
    session.store.save(_ANSWERED, session.today)
    session.store.save(_FAILING, None)


def note_failure(session: Session) -> None:
    if session.store.saved(_ANSWERED) and not session.store.saved(_FAILING):
        session.store.save(_FAILING, session.today)


def editor_is_at_work(session: Session) -> bool:
    """Return whether an editor has answered lately, or has only lately begun to fail."""
    day = session.store.saved(_FAILING) or session.store.saved(_ANSWERED)
    return day is not None and session.today - date.fromisoformat(day) <= PATIENCE
