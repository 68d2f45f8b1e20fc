"""Merges or supersedes memories, and reverses that."""

from dataclasses import replace

from slowwave.model import state as states
from slowwave.model.state import Reason, State
from slowwave.store import lifecycle, memories
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session

SQL = queries_beside(__file__)


def absorb(session: Session, keeper: State, restatement: State) -> None:
    """Merge a duplicate into `keeper`. Its sources and evidence move over but keep its id, so this can be undone."""
    id, keeper_id = restatement.memory_id, keeper.memory_id
    session.store.execute(SQL["hand_over"], id=id, keeper=keeper_id)
    lifecycle.change(session, [id], lambda s: states.archive(s, Reason.RESTATED, session.now), why=f"as {keeper_id}")
    needs_note = keeper.needs_note and restatement.needs_note
    lifecycle.change(
        session, [keeper_id], lambda s: replace(s, needs_note=needs_note), why=f"it took in {id}", action="merged"
    )


def supersede(session: Session, earlier_id: str, later_id: str) -> None:
    memories.set_successor(session.store, [earlier_id], later_id)
    lifecycle.change(
        session, [earlier_id], lambda s: states.archive(s, Reason.SUPERSEDED, session.now), why=f"by {later_id}"
    )
    session.counts["superseded"] += 1


def separate(session: Session, id: str) -> None:
    """Undo a memory's merge: give it back its sources and evidence, and never pair it the same way again."""
    holders = set(session.store.column(SQL["take_back"], id=id))
    session.store.execute(SQL["dismiss_pairs"], id=id)
    memories.set_successor(session.store, [id], None)
    lifecycle.change(session, holders, why=f"{id} was restored", touched=True)
