"""Adds memories to the store, looks them up and changes their text."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from slowwave.model import state as states
from slowwave.model.state import Reason, State
from slowwave.store import lifecycle, occurrences
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import body_hash, template_hash

SQL = queries_beside(__file__)

ID_LENGTH = 16

_UNRANKED = -1.0
"""The prior of a memory that is not ranked. It sorts below all others in the index, so ranking never reads them."""


def new_id() -> str:
    return secrets.token_hex(ID_LENGTH // 2)


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    body: str
    origin: Literal["note", "write", "hand", "editor", "turn", "said"]
    day: date
    id: str = field(default_factory=new_id)
    subject: str = ""
    line: int = 0
    cues: tuple[str, ...] = ()
    confidence: float = 1.0
    durability: float = 1.0
    expires: date | None = None
    is_ranked: bool = True


@dataclass(frozen=True, slots=True)
class Known:
    """The fields of a stored memory that are needed to decide whether a text is that same memory."""

    id: str
    body_hash: str
    subject: str
    reason: Reason | None
    successor_id: str | None
    has_source: bool

    @property
    def survivor_id(self) -> str:
        """Return the id of the memory that this one was merged into, or else its own id."""
        return self.successor_id if self.reason == Reason.RESTATED and self.successor_id else self.id


def by_body(store: Store, hashes: Collection[str]) -> dict[str, list[Known]]:
    """Return the stored memories for each of these body hashes, with archived ones last."""
    found: dict[str, list[Known]] = {}
    for row in store.rows(SQL["by_body"], hashes=list(hashes)):
        found.setdefault(row["body_hash"], []).append(Known(**row))
    return found


def forgotten(store: Store, hashes: Collection[str]) -> set[str]:
    return set(store.column(SQL["forgotten"], hashes=list(hashes)))


def any_forgotten(store: Store) -> bool:
    return bool(store.value(SQL["any_forgotten"]))


def taken(store: Store, ids: Collection[str]) -> set[str]:
    return set(store.column(SQL["taken"], ids=list(ids)))


def any_id_starts_with(store: Store, prefix: str) -> bool:
    return bool(store.value(SQL["any_with_prefix"], prefix=prefix))


def texts(store: Store, ids: Collection[str]) -> dict[str, str]:
    return {row["id"]: row["text"] for row in store.rows(SQL["texts"], ids=list(ids))}


def full_texts(store: Store, ids: Collection[str]) -> dict[str, str]:
    """Return the texts for showing, in which an entry of the editor's follows its section's name."""
    return {row["id"]: row["text"] for row in store.rows(SQL["full_texts"], ids=list(ids))}


def add(session: Session, drafts: Sequence[Draft], action: str, why: Mapping[str, str]) -> None:
    """Insert new memories and their lifecycle rows. The caller must have called `Store.lock_identities`."""
    positions = _positions(session.store, [draft for draft in drafts if draft.origin == "write"])
    rows = [
        {
            "id": draft.id,
            "text": draft.text,
            "subject": draft.subject,
            "body_hash": body_hash(draft.body),
            "template_hash": template_hash(draft.body),
            "cues": draft.cues,
            "confidence": draft.confidence,
            "origin": draft.origin,
            "day": draft.day,
            "line": draft.line,
            "position": positions.get(draft.id),
            "embedding_model": "",
            "created_at": session.now,
        }
        for draft in drafts
    ]
    session.store.insert("memories", rows)
    lifecycle.start(session, [first_state(session, draft) for draft in drafts], action, why)


def _positions(store: Store, writes: Sequence[Draft]) -> dict[str, int]:
    """Number these writes in their order, after all earlier writes of their days."""
    last = store.value(SQL["last_position"], days=list({str(draft.day) for draft in writes})) if writes else 0
    return {draft.id: position for position, draft in enumerate(writes, last + 1)}


def first_state(session: Session, draft: Draft) -> State:
    return State(
        draft.id,
        session.rule,
        period_start=session.now,
        since=session.now,
        needs_note=draft.origin == "note",
        expires_on=draft.expires,
        fades=draft.origin != "editor",
        compared=draft.origin == "turn",
        prior=draft.confidence * draft.durability / len(draft.text) if draft.is_ranked else _UNRANKED,
    )


def delete(store: Store, ids: Collection[str]) -> None:
    """Delete these memories with all their rows. The caller must have called `Store.lock_identities`."""
    if ids:
        store.execute(SQL["delete"], ids=list(ids))


def reword(session: Session, id: str, text: str, origin: Literal["write", "hand"], why: str) -> None:
    """Give a memory new text. It keeps its id and its evidence.

    The old text is archived as a separate memory, linked to its note lines, so that the note cannot bring it back.
    """
    store = session.store
    if store.value(SQL["body_hash"], id=id) != body_hash(text):
        version = new_id()
        store.execute(SQL["copy_as_version"], id=id, version=version, now=session.now)
        occurrences.inherit(store, version, [id])
        state = State(version, session.rule, session.now, session.now)
        archived = states.archive(state, Reason.REPLACED, session.now)
        lifecycle.start(session, [archived], "versioned", {version: why})
        store.execute(SQL["move_sources"], id=id, version=version)
    store.execute(SQL["set_body"], id=id, body_hash=body_hash(text), template_hash=template_hash(text), origin=origin)
    set_text(store, id, text, subject="")
    lifecycle.change(
        session, [id], lambda s: replace(states.rewrite(s, session.now), prior=1 / len(text)), why=why, action="updated"
    )


def set_text(store: Store, id: str, text: str, subject: str) -> None:
    """Set a memory's text, and drop the embedding and the conflicts that were derived from the old text."""
    store.execute(SQL["set_text"], id=id, text=text, subject=subject)


def set_confidence(store: Store, id: str, confidence: float) -> None:
    store.execute(SQL["set_confidence"], id=id, confidence=confidence)


def set_day(store: Store, id: str, day: date) -> None:
    store.execute(SQL["set_day"], id=id, day=day)


def advance_day(store: Store, id: str, day: date) -> None:
    """Set a memory's day, unless it already has a later one."""
    store.execute(SQL["advance_day"], id=id, day=day)


def set_successor(store: Store, ids: Collection[str], successor_id: str | None) -> None:
    store.execute(SQL["set_successor"], ids=list(ids), successor=successor_id)


def vector_of(sent: bytes | None) -> NDArray[np.float32] | None:
    """Decode a vector from pgvector's binary form: a header of four bytes, then big-endian floats."""
    return None if sent is None else np.frombuffer(sent, ">f4", offset=4).astype(np.float32)
