"""The editor's verdicts. They never change a memory's own text: a wording stands beside it, for the entry."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)


@dataclass(frozen=True, slots=True)
class Edit:
    action: Literal["keep", "drop", "supersede", "hold", "pass"]
    memory_id: str
    merged: tuple[str, ...] = ()
    """The other memories that a kept one's entry speaks for."""
    successor_id: str | None = None
    wording: str | None = None
    reason: str = ""
    pending: bool = False
    """It changes an entry's text or a memory's status, which is left to a stage that a review can hold back."""


def add(session: Session, edits: Sequence[Edit]) -> None:
    rows = []
    for number, edit in enumerate(edits, session.store.value(SQL["last_number"]) + 1):
        shared = {"number": number, "reason": edit.reason, "state": "pending" if edit.pending else "applied"}
        own = {"memory_id": edit.memory_id, "action": edit.action, "other_id": edit.successor_id}
        rows.append(shared | own | {"wording": edit.wording})
        rows += [shared | {"memory_id": id, "action": "merge", "other_id": edit.memory_id} for id in edit.merged]
    session.store.execute(SQL["add"], rows=as_json(rows), run=session.run_id, now=session.now)


def entry_texts(store: Store, ids: Collection[str]) -> dict[str, str]:
    """As each would stand in the block."""
    return {row["id"]: row["text"] for row in store.rows(SQL["entry_texts"], ids=list(ids))}


def latest_wordings(store: Store, ids: Collection[str]) -> dict[str, str | None]:
    """Applied or not."""
    return {row["memory_id"]: row["wording"] for row in store.rows(SQL["latest_wordings"], ids=list(ids))}


def pending(store: Store) -> list[Row]:
    return store.rows(SQL["pending"])


def not_yet_pending(store: Store, edits: Sequence[Edit]) -> list[Edit]:
    """An answer that is sent again, as after a crash, must not store its waiting verdicts twice."""
    waiting = [(r["action"], r["memory_id"], r["other_id"], r["wording"], set(r["merged"])) for r in pending(store)]
    return [e for e in edits if (e.action, e.memory_id, e.successor_id, e.wording, set(e.merged)) not in waiting]


def apply(session: Session, number: int) -> None:
    session.store.execute(SQL["apply"], number=number, run=session.run_id)


def discard(store: Store, number: int) -> None:
    """One that can no longer be carried out. As undone, it would pass for the owner's word and lock its memories."""
    store.execute(SQL["discard"], number=number)


def overrule(session: Session, ids: Collection[str]) -> None:
    """The owner wants these memories to stay as they are."""
    session.store.execute(SQL["overrule"], ids=list(ids), run=session.run_id)


def reverse(session: Session, run_id: str, *, was_review: bool) -> int:
    """Undo what that run applied, and apply what it undid; what a review rejected only waits again. Counts them."""
    return session.store.execute(SQL["reverse"], earlier=run_id, run=session.run_id, was_review=was_review).rowcount


def drawn_from(store: Store, ids: Collection[str]) -> list[str]:
    return store.column(SQL["drawn_from"], ids=list(ids))


def erase(store: Store, ids: Collection[str]) -> None:
    """With every entry's wording that they had a part in."""
    store.execute(SQL["erase"], ids=list(ids))
