"""What a person decides about one memory."""

from collections.abc import Callable
from dataclasses import replace

from slowwave.errors import InputError
from slowwave.memory_file.file import MemoryFile
from slowwave.model import state as states
from slowwave.model.state import Reason, State, Status
from slowwave.policy import Policy
from slowwave.results import ChangeResult
from slowwave.store import catalogue, edits, lessons, lifecycle, memories, withheld
from slowwave.store.ledger import Ledger
from slowwave.store.merges import separate


def pin(ledger: Ledger, id: str) -> None:
    state = _change(ledger, id, states.pin, "pinned by hand")
    lessons.teach(ledger, [id], "pinned")
    if state.status is not Status.ACTIVE:
        ledger.warn("pinned_but_inactive", f"It is still {state.status}. `slowwave restore {id}` brings it back.")


def unpin(ledger: Ledger, id: str) -> None:
    _change(ledger, id, lambda state: states.unpin(state, ledger.now), "unpinned by hand")


def archive(ledger: Ledger, id: str) -> None:
    _change(ledger, id, lambda state: states.archive(state, Reason.MANUAL, ledger.now), "archived by hand")


def reject(ledger: Ledger, id: str) -> None:
    _change(ledger, id, lambda state: states.reject(state, ledger.now), "dropped by the owner")


def restore(ledger: Ledger, id: str) -> None:
    rule = ledger.rule
    withheld.release(ledger.store, id)
    text = memories.texts(ledger.store, [id])[id]
    lifecycle.replace_faulty(ledger.store, State(id, rule, ledger.now, ledger.now, prior=1 / max(len(text), 1)))
    separate(ledger, id)
    edits.overrule(ledger, [id])
    _change(ledger, id, lambda state: replace(states.restore(state, ledger.now), rule=rule), "restored by hand")


def decide(
    ledger: Ledger, policy: Policy, file: MemoryFile, prefix: str, decision: Callable[[Ledger, str], None]
) -> ChangeResult:
    """Carry out one of the decisions above, and take what it retired out of MEMORY.md."""
    policy.require_enabled()
    with ledger.transaction():
        ledger.store.lock_identities()
        id = catalogue.resolve_id(ledger.store, prefix)
        decision(ledger, id)
    file.withdraw()
    return ChangeResult(memory=catalogue.describe(ledger.store, [id])[0], warnings=ledger.warnings)


def _change(ledger: Ledger, id: str, transition: lifecycle.Transition, why: str) -> State:
    if state := lifecycle.change(ledger, [id], transition, why=why).get(id):
        return state
    raise InputError(f"The state of memory {id} is faulty. `slowwave repair`, then `slowwave restore {id}`.")
