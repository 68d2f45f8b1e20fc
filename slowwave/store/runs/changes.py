"""A change is one thing that a dream does to a memory or a passage. Plans and proposals are lists of changes."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from pydantic import ConfigDict

from slowwave.model.state import Reason
from slowwave.results import Result
from slowwave.store import edits, memories
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import digest

SQL = queries_beside(__file__)

Action = Literal["promote", "demote", "reword", "merge", "supersede", "quarantine", "archive", "move", "link"]

_ORDER: tuple[Action, ...] = ("promote", "demote", "reword", "supersede", "merge", "quarantine", "archive")
_PAIRED: dict[str, Action] = {Reason.RESTATED: "merge", Reason.SUPERSEDED: "supersede"}


class Change(Result):
    model_config = ConfigDict(extra="forbid")

    action: Action
    id: str
    text: str = ""
    """This is only for people to read. What reaches MEMORY.md always comes from the store."""
    reason: str
    other_id: str | None = None
    """The memory into which it is merged, or which supersedes it."""
    other_text: str | None = None
    """The other memory's text, or the new wording."""
    stamp: str = ""
    """A digest of both memories, which shows whether either has changed since."""

    @property
    def key(self) -> tuple[str, str]:
        return self.action, self.id

    @property
    def is_of_passage(self) -> bool:
        """Whether the id names lines in a file rather than a memory."""
        return self.action in ("move", "link")


def changes_made(session: Session, run_id: str | None = None) -> list[Change]:
    """Return the changes that a run made, by default the current run."""
    rows = session.store.rows(SQL["decisions"], run=run_id or session.run_id)
    found = (_change(list(group)) for _, group in groupby(rows, lambda row: (row["memory_id"], row["revision"])))
    return sorted(found, key=lambda change: _ORDER.index(change.action))


def with_texts(store: Store, changes: Sequence[Change]) -> list[Change]:
    """Return the changes with their texts filled in, leaving out those whose memory is gone."""
    reworded = [change.id for change in changes if change.action == "reword"]
    texts = memories.full_texts(store, _ids(changes))
    wordings = edits.wordings(store, reworded)

    def filled(change: Change) -> Change:
        other_text = wordings.get(change.id) if change.action == "reword" else texts.get(change.other_id or "")
        return change.model_copy(update={"text": texts[change.id], "other_text": other_text})

    return [filled(change) for change in changes if change.id in texts]


def stamped(store: Store, changes: Sequence[Change]) -> list[Change]:
    """Return the changes with their current stamps. Making one change never alters the stamp of another."""
    rows = {row["id"]: row for row in store.rows(SQL["stamps"], ids=_ids(changes))}

    def stamp(change: Change) -> str:
        # A new recall outdates a demotion. It outdates an archival too, but the due time shows that.
        names = ["text", "pinned", "rejected", "feedback", *(["recalls"] if change.action == "demote" else [])]
        facts = (str(rows[id][name]) for id in (change.id, change.other_id) if id in rows for name in names)
        return digest(*facts)[:16]

    return [change.model_copy(update={"stamp": stamp(change)}) for change in changes]


def _ids(changes: Sequence[Change]) -> list[str]:
    return list({id for change in changes for id in (change.id, change.other_id) if id})


def _change(decisions: list[Row]) -> Change:
    """Turn the history rows of one revision into one change, such as an archival with the demotion that it brings."""
    id, reason, actions = decisions[0]["memory_id"], decisions[0]["reason"], {row["action"] for row in decisions}
    cause = reason.partition(":")[0]
    if "reworded" in actions:
        return Change(action="reword", id=id, reason=reason)
    if "archived" in actions and cause in _PAIRED:
        return Change(action=_PAIRED[cause], id=id, reason=reason, other_id=reason.split()[-1])
    if "archived" in actions:
        return Change(action="archive", id=id, reason=reason)
    # An entry outlives its note, so if it dangles now, that is because it was demoted.
    if "quarantined" in actions and not ("demoted" in actions and cause == Reason.DANGLING):
        return Change(action="quarantine", id=id, reason=reason)
    return Change(action="promote" if "promoted" in actions else "demote", id=id, reason=reason)
