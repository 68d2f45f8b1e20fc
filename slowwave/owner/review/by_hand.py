"""What a person decides about one memory."""

from collections.abc import Callable
from dataclasses import replace

from slowwave.errors import InputError
from slowwave.model import state as states
from slowwave.model.state import Reason, State, Status
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.policy import Policy
from slowwave.results import ChangeResult
from slowwave.store import catalogue, edits, lessons, lifecycle, memories, withheld
from slowwave.store.merges import separate
from slowwave.store.session import Session


def pin(session: Session, id: str) -> None:
    state = _change(session, id, states.pin, "pinned by hand")
    lessons.teach(session, [id], "pinned")
    if state.status is not Status.ACTIVE:
        session.warn("pinned_but_inactive", f"It is still {state.status}. `slowwave restore {id}` brings it back.")


def unpin(session: Session, id: str) -> None:
    _change(session, id, lambda state: states.unpin(state, session.now), "unpinned by hand")


def archive(session: Session, id: str) -> None:
    _change(session, id, lambda state: states.archive(state, Reason.MANUAL, session.now), "archived by hand")


def reject(session: Session, id: str) -> None:
    _change(session, id, lambda state: states.reject(state, session.now), "dropped by the owner")


def restore(session: Session, id: str) -> None:
    rule = session.rule
    withheld.release(session.store, id)
    text = memories.texts(session.store, [id])[id]
    lifecycle.replace_faulty(session.store, State(id, rule, session.now, session.now, prior=1 / max(len(text), 1)))
    separate(session, id)
    edits.overrule(session, [id])
    _change(session, id, lambda state: replace(states.restore(state, session.now), rule=rule), "restored by hand")


def decide(
    session: Session, policy: Policy, file: MemoryFile, prefix: str, decision: Callable[[Session, str], None]
) -> ChangeResult:
    """Carry out one of the decisions above, and take what it retired out of MEMORY.md."""
    policy.require_enabled()
    with session.transaction():
        session.store.lock_identities()
        id = catalogue.resolve_id(session.store, prefix)
        decision(session, id)
    file.withdraw()
    return ChangeResult(memory=catalogue.describe(session.store, [id])[0], warnings=session.warnings)


def _change(session: Session, id: str, transition: lifecycle.Transition, why: str) -> State:
    if state := lifecycle.change(session, [id], transition, why=why).get(id):
        return state
    raise InputError(f"The state of memory {id} is faulty. `slowwave repair`, then `slowwave restore {id}`.")
