"""Making two memories one, and two again."""

from dataclasses import replace

from slowwave.model import state as states
from slowwave.model.state import Reason, State
from slowwave.store import lifecycle, memories
from slowwave.store.ledger import Ledger
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)


def absorb(ledger: Ledger, keeper: State, restatement: State) -> None:
    """The keeper takes the sources and the evidence, each of which remembers whose it was."""
    id, keeper_id = restatement.memory_id, keeper.memory_id
    ledger.store.execute(SQL["hand_over"], id=id, keeper=keeper_id)
    lifecycle.change(ledger, [id], lambda s: states.archive(s, Reason.RESTATED, ledger.now), why=f"as {keeper_id}")
    needs_note = keeper.needs_note and restatement.needs_note
    lifecycle.change(
        ledger, [keeper_id], lambda s: replace(s, needs_note=needs_note), why=f"it took in {id}", action="merged"
    )


def supersede(ledger: Ledger, earlier_id: str, later_id: str) -> None:
    memories.set_successor(ledger.store, [earlier_id], later_id)
    lifecycle.change(
        ledger, [earlier_id], lambda s: states.archive(s, Reason.SUPERSEDED, ledger.now), why=f"by {later_id}"
    )
    ledger.counts["superseded"] += 1


def separate(ledger: Ledger, id: str) -> None:
    """Before a restore: give the memory back what was its own, and never pair it with the same ones again."""
    holders = set(ledger.store.column(SQL["take_back"], id=id))
    ledger.store.execute(SQL["dismiss_pairs"], id=id)
    memories.set_successor(ledger.store, [id], None)
    lifecycle.change(ledger, holders, why=f"{id} was restored", touched=True)
