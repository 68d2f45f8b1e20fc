"""Applies single write actions. The caller must hold the identity lock, and give each action its own savepoint."""

from datetime import date

from slowwave.agent.writes.actions import Action, Citation, Refusal
from slowwave.errors import FileError, InputError
from slowwave.model import state as states
from slowwave.model.state import PROTECTED, Reason, State
from slowwave.notes.reader import read_note
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.store import lifecycle, memories, occurrences
from slowwave.store.memories import Draft, Known
from slowwave.store.occurrences import Occurrence
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import body_hash

SQL = queries_beside(__file__)


def apply(session: Session, notebook: Notebook, action: Action) -> tuple[str, str]:
    """Apply one action, and return its outcome (such as `created`) and the id of the memory concerned."""
    if action.action == "archive":
        return _archive(session, action)
    if action.action == "merge":
        return _merge(session, action)
    exists = action.id is not None and bool(memories.taken(session.store, [action.id]))
    if action.action == "update" or exists:
        outcome, id = _update(session, action)
        _correct_occurrences(session, action, id)
    else:
        outcome, id = _create(session, action)
        occurrences.add(session.store, [occurrence_of(session, action, id)])
    for citation in action.sources or ():
        _cite(session.store, notebook, id, citation)
    return outcome, id


def draft_of(session: Session, action: Action) -> Draft:
    return Draft(
        action.line,
        action.line,
        "write",
        _day(session, action),
        action.id or memories.new_id(),
        confidence=1.0 if action.confidence is None else action.confidence,
        expires=_expiry(session, action),
    )


def occurrence_of(session: Session, action: Action, id: str) -> Occurrence:
    return Occurrence(id, session.in_zone(action.time or session.now), action.metadata or {})


def _correct_occurrences(session: Session, action: Action, id: str) -> None:
    occurrences.correct(session.store, id, action.time and session.in_zone(action.time), action.metadata)


def _day(session: Session, action: Action) -> date:
    """Return the day on which the fact was stated, by which a dream tells the later of two conflicting facts."""
    return min(session.local_day(session.in_zone(action.time or session.now)), session.today)


def _create(session: Session, action: Action) -> tuple[str, str]:
    if action.expected_revision:
        raise Refusal("conflict", f"no memory has the id {action.id!r}, yet a revision was expected. Leave it out.")
    twin = _memory_with_same_text(session.store, action)
    if twin and action.id is None:
        _renew(session, action, twin.survivor_id)
        return "unchanged", twin.survivor_id
    draft = draft_of(session, action)
    memories.add(session, [draft], "created", {draft.id: action.rationale})
    return "created", draft.id


def _update(session: Session, action: Action) -> tuple[str, str]:
    id = _writable(session.store, action.id, action.expected_revision).memory_id
    reworded = action.text is not None and action.line != memories.texts(session.store, [id])[id]
    if reworded:
        _memory_with_same_text(session.store, action, own_id=id)
        memories.reword(session, id, action.line, "write", action.rationale)
    if not reworded or action.confidence is not None or action.expires is not None:
        _renew(session, action, id)
    if action.time:
        memories.set_day(session.store, id, _day(session, action))
    return "updated", id


def _renew(session: Session, action: Action, id: str) -> None:
    expiry = _expiry(session, action)

    def transition(state: State) -> State:
        state = states.set_expiry(state, expiry, session.now) if expiry else state
        return states.rewrite(state, session.now)

    if action.confidence is not None:
        memories.set_confidence(session.store, id, action.confidence)
    if action.text is not None:  # A fact that is stated again is newer than any that corrected it meanwhile.
        memories.advance_day(session.store, id, _day(session, action))
    state = lifecycle.change(session, [id], transition, why=action.rationale, action="updated").get(id)
    if state and state.reason is Reason.EXPIRED:
        remedy = "Write it with a later 'expires', or restore it."
        session.warn("still_expired", f"Memory {id} expired on {state.expires_on} and stays archived. {remedy}")


def _merge(session: Session, action: Action) -> tuple[str, str]:
    ids = sorted(set(action.ids or ()))
    inputs = [_writable(session.store, id, (action.expected_revisions or {}).get(id)) for id in ids]
    if action.id and memories.taken(session.store, [action.id]):
        raise Refusal("conflict", f"the id {action.id!r} is taken. A merge makes a new memory; choose a new id.")
    _memory_with_same_text(session.store, action)
    draft = draft_of(session, action)
    memories.add(session, [draft], "created", {draft.id: action.rationale})
    occurrences.inherit(session.store, draft.id, ids)
    _correct_occurrences(session, action, draft.id)
    if any(state.pinned for state in inputs):
        lifecycle.change(session, [draft.id], states.pin, why="one of its inputs was pinned")
    memories.set_successor(session.store, ids, draft.id)
    lifecycle.change(session, ids, lambda s: states.archive(s, Reason.MERGED, session.now), why=action.rationale)
    return "merged", draft.id


def _archive(session: Session, action: Action) -> tuple[str, str]:
    state = _current(session.store, action.id, action.expected_revision)
    id = state.memory_id
    lifecycle.change(session, [id], lambda s: states.archive(s, Reason.MANUAL, session.now), why=action.rationale)
    return "unchanged" if state.protected else "archived", id


def _current(store: Store, id: str | None, expected_revision: int | None) -> State:
    assert id is not None
    lifecycle.lock(store, [id])
    state = lifecycle.read(store, [id]).get(id)
    if state is None and memories.taken(store, [id]):
        raise Refusal(
            "set_aside", f"the state of memory {id} is faulty. `slowwave repair`, then `slowwave restore {id}`."
        )
    if state is None:
        raise Refusal("not_found", f"no memory has the id {id!r}. `slowwave list` shows the ids.")
    if expected_revision not in (None, state.revision):
        raise Refusal(
            "conflict",
            f"conflict: memory {id} is at revision {state.revision}, not {expected_revision}. Read it and write again.",
        )
    return state


def _writable(store: Store, id: str | None, expected_revision: int | None) -> State:
    state = _current(store, id, expected_revision)
    if state.protected:
        raise _protected(state.memory_id, state.reason)
    return state


def _memory_with_same_text(store: Store, action: Action, own_id: str | None = None) -> Known | None:
    """Return the memory that already has this text, if any. Refuses text that was forgotten or archived on purpose."""
    body = body_hash(action.line)
    if memories.forgotten(store, [body]):
        raise Refusal("forgotten", "that text was forgotten on purpose, and cannot be stored again.")
    twins = [
        known
        for known in memories.by_body(store, [body]).get(body, [])
        if not (own_id and own_id in (known.id, known.successor_id))
    ]
    if twins and twins[0].reason in PROTECTED:
        holder = lifecycle.read(store, [twins[0].survivor_id]).get(twins[0].survivor_id)
        if holder is None or holder.protected:
            raise _protected(twins[0].survivor_id, twins[0].reason)
    return twins[0] if twins else None


def _protected(id: str, reason: Reason | None) -> Refusal:
    return Refusal(
        "protected", f"memory {id} is a protected archive ({reason}). Only `slowwave restore {id}` lifts that."
    )


def _expiry(session: Session, action: Action) -> date | None:
    if not isinstance(action.expires, str):
        return action.expires
    try:
        return date.fromisoformat(action.expires.replace("/", "-").replace(".", "-"))
    except ValueError:
        session.warn(
            "bad_expiry",
            f"{action.expires[:40]!r} is not a date such as 2026-12-31, so the memory was kept without an expiry.",
        )
        return None


def _cite(store: Store, notebook: Notebook, memory_id: str, citation: Citation) -> None:
    """Link a memory to lines of a note. Only ingested notes are accepted, so the path cannot leave the workspace."""
    place = f"{citation.path}:{citation.start_line}-{citation.end_line}"
    if not store.value(SQL["is_note"], path=citation.path):
        raise Refusal("source_not_found", f"{citation.path} is not a note of this workspace. Correct the path.")
    try:
        text = notebook.text(citation.path)
    except (FileError, InputError) as error:
        raise Refusal("source_not_found", str(error)) from error
    lines = split_lines(text)
    statements = read_note("".join(lines[citation.start_line - 1 : citation.end_line])).statements
    if not statements or citation.end_line > len(lines):
        raise Refusal("source_not_found", f"{place} holds no statement. Cite the lines that state the fact.")
    body = " ".join(statement.body for statement in statements)
    store.execute(SQL["cite"], id=memory_id, body=body, **citation.model_dump())
