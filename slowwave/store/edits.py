"""The verdicts that release b9b91d3's editor gave on single memories.

No dream adds any. Those in a store, an export or a plan are folded into their memories: a wording becomes the
memory's text, and the verdict a cue. The file so stays as it was, until an editor reads those notes and writes entries.
"""

from collections.abc import Callable, Collection
from typing import Literal

from slowwave.model.state import Status
from slowwave.notes.markup import defused
from slowwave.notes.secrets import holds_secret
from slowwave.results import Result
from slowwave.store import lifecycle, memories
from slowwave.store.merges import supersede
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json
from slowwave.text import body_hash, one_line

SQL = queries_beside(__file__)


class PlannedVerdict(Result):
    action: Literal["keep", "drop", "supersede"]
    ids: list[str]
    text: str | None = None
    by: str | None = None
    reason: str | None = None


class Planned(Result):
    """The editor's answer in a plan of version 2."""

    proposals: list[PlannedVerdict]
    passed: list[str]


def exist(store: Store) -> bool:
    return bool(store.value(SQL["exist"]))


def fold(store: Store) -> None:
    """Give each memory the text and the cue of its verdict. A verdict lapses once one of its memories is taken back."""
    if exist(store):
        from slowwave.store.migrations.versions.v0009 import FOLD_VERDICTS  # This loads Alembic.

        for statement in FOLD_VERDICTS:
            store.execute(statement.format(workspace="%(workspace)s"))


def add_planned(session: Session, planned: Planned) -> None:
    """Store a plan's verdicts. One that changes the file's text or a memory's status waits for `carry_out`."""
    store, rows = session.store, []
    for number, verdict in enumerate(planned.proposals, store.value(SQL["last_number"]) + 1):
        states = lifecycle.read(store, verdict.ids)
        wording = verdict.text and defused(one_line(verdict.text)).removeprefix("- ")
        is_unfit = wording and (holds_secret(wording) or memories.forgotten(store, [body_hash(wording)]))
        if is_unfit or not states or states.keys() != set(verdict.ids) or any(it.pinned for it in states.values()):
            continue
        first = max(verdict.ids, key=lambda id: states[id].promoted)
        waits = verdict.action == "supersede" or (wording and states[first].promoted)
        for id in states:
            is_merged = verdict.action == "keep" and id != first
            own = (
                {"action": "merge", "other_id": first}
                if is_merged
                else {"action": verdict.action, "other_id": verdict.by}
            )
            row = {"memory_id": id, "number": number, "state": "pending" if waits else "applied"}
            rows.append(row | own | {"wording": None if is_merged else wording or None})
    store.execute(SQL["add"], rows=as_json(rows), run=session.run_id, now=session.now)
    fold(store)


def carry_out(session: Session, allows: Callable[[str, str | None], bool]) -> None:
    """Apply the rewordings and supersessions that waited for a review."""
    store = session.store
    for row in store.rows(SQL["pending"]):
        id, successor = row["memory_id"], row["other_id"]
        states = lifecycle.read(store, [id, successor or id])
        can_apply = id in states and not states[id].pinned and all(it.status is Status.ACTIVE for it in states.values())
        if can_apply and allows(id, successor):
            store.execute(SQL["apply"], number=row["number"], id=id, run=session.run_id)
            if successor in states:
                supersede(session, id, successor)
            elif not successor:
                lifecycle.change(session, [id], why="by the editor", action="reworded")
    fold(store)


def wordings(store: Store, ids: Collection[str]) -> dict[str, str]:
    """Return the latest wording for each of these memories, whether or not it has been applied."""
    return {row["memory_id"]: row["wording"] for row in store.rows(SQL["wordings"], ids=list(ids))}


def overrule(session: Session, ids: Collection[str]) -> None:
    """Take back the verdicts that would change these memories or keep them out, as the owner wants them to stay."""
    if session.store.execute(SQL["overrule"], ids=list(ids), run=session.run_id).rowcount:
        fold(session.store)


def reverse(session: Session, run_id: str, *, was_review: bool) -> int:
    """Undo the verdicts that a run applied, apply those that it undid, and count them."""
    count = session.store.execute(SQL["reverse"], earlier=run_id, run=session.run_id, was_review=was_review).rowcount
    fold(session.store)
    return count


def drawn_from(store: Store, ids: Collection[str]) -> list[str]:
    """Return every wording that was made from one of these memories."""
    return store.column(SQL["drawn_from"], ids=list(ids))


def erase(store: Store, ids: Collection[str]) -> None:
    """Delete the verdicts in which these memories had a part. Fold first, so that the others have their own text."""
    store.execute(SQL["erase"], ids=list(ids))
