"""Making two memories one, and two again."""

from dataclasses import replace

from slowwave.model import state as states
from slowwave.model.state import Reason, State
from slowwave.store import lifecycle, memories
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session

SQL = queries_beside(__file__)


def absorb(session: Session, keeper: State, restatement: State) -> None:
    """The keeper takes the sources and the evidence, each of which remembers whose it was."""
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
    """Before a restore: give the memory back what was its own, and never pair it with the same ones again."""
    holders = set(session.store.column(SQL["take_back"], id=id))
    session.store.execute(SQL["dismiss_pairs"], id=id)
    memories.set_successor(session.store, [id], None)
    lifecycle.change(session, holders, why=f"{id} was restored", touched=True)
