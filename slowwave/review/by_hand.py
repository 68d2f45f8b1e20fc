"""What a person decides about one memory."""

from collections.abc import Callable
from dataclasses import replace

from slowwave.errors import InputError
from slowwave.memory_file.file import withdraw
from slowwave.model import state as states
from slowwave.model.decay import Rule
from slowwave.model.state import Reason, State, Status
from slowwave.results import ChangeResult
from slowwave.session import Session
from slowwave.store import catalogue, lessons, lifecycle, memories, withheld
from slowwave.store.merges import separate


def pin(session: Session, id: str) -> None:
    state = _change(session, id, states.pin, "pinned by hand")
    lessons.teach(session, [id], "pinned")
    if state.status is not Status.ACTIVE:
        session.warn("pinned_but_inactive", f"It is still {state.status}. `slowwave restore {id}` brings it back.")


def unpin(session: Session, id: str) -> None:
    _change(session, id, lambda state: states.unpin(state, session.now), "unpinned by hand")


def archive(session: Session, id: str) -> None:
    _change(session, id, lambda state: states.archive(state, Reason.MANUAL, session.now), "archived by hand")


def restore(session: Session, id: str) -> None:
    rule = Rule.of(session.policy)
    withheld.release(session.store, id)
    text = memories.texts(session.store, [id])[id]
    lifecycle.replace_faulty(session, State(id, rule, session.now, session.now, prior=1 / max(len(text), 1)))
    separate(session, id)
    _change(session, id, lambda state: replace(states.restore(state, session.now), rule=rule), "restored by hand")


def decide(session: Session, prefix: str, decision: Callable[[Session, str], None]) -> ChangeResult:
    """Carry out one of the decisions above, and take what it retired out of MEMORY.md."""
    session.require_enabled()
    with session.transaction():
        session.store.lock_identities()
        id = catalogue.resolve_id(session.store, prefix)
        decision(session, id)
    withdraw(session)
    return ChangeResult(memory=catalogue.describe(session.store, [id])[0], warnings=session.warnings)


def _change(session: Session, id: str, transition: lifecycle.Transition, why: str) -> State:
    if state := lifecycle.change(session, [id], transition, why=why).get(id):
        return state
    raise InputError(f"The state of memory {id} is faulty. `slowwave repair`, then `slowwave restore {id}`.")
