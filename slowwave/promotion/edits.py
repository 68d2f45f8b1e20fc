"""Hand edits inside the managed block are decisions: deleting rejects, rewording and adding pin."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret
from slowwave.promotion.document import Document
from slowwave.promotion.layout import read_block
from slowwave.promotion.published import PUBLISHED, Published, published
from slowwave.retention import lifecycle
from slowwave.retention import state as states
from slowwave.session import Session
from slowwave.store import memories
from slowwave.store.memories import Draft
from slowwave.store.queries import queries_beside
from slowwave.text import body_hash

SQL = queries_beside(__file__)

_SAME_LINE_ABOVE = 0.6
_DATING = re.compile(r" \(as of \d{4}-\d\d-\d\d\)$")


@dataclass(frozen=True, slots=True)
class Edits:
    deleted: list[str]
    reworded: dict[str, str]
    added: list[str]


def find_edits(written: Mapping[str, str], found: Sequence[str]) -> Edits:
    gone = {text: id for id, text in written.items() if text not in found}
    reworded, added = {}, []
    for text in dict.fromkeys(found):
        if text in written.values():
            continue
        if closest := get_close_matches(text, gone, n=1, cutoff=_SAME_LINE_ABOVE):
            reworded[gone.pop(closest[0])] = text
        else:
            added.append(text)
    return Edits(list(gone.values()), reworded, added)


def absorb_edits(session: Session, document: Document) -> list[str]:
    """Store what was typed. Returns the lines that cannot be memories, to be kept in the file as they are."""
    if not document.has_block:
        return []  # a lost or emptied file says nothing about its entries
    store, block = session.store, read_block(document.lines)
    earlier = published(store)
    entries = earlier.entries if earlier else {}
    typed = [text for text in block.texts if text not in entries.values()]
    forgotten = memories.forgotten(store, [body_hash(text) for text in typed])
    unfit = [t for t in typed if is_placeholder(t) or holds_secret(t) or body_hash(t) in forgotten]
    edits = find_edits(entries, [text for text in block.texts if text not in unfit])
    if edits.deleted or edits.reworded or edits.added:
        with session.transaction():
            store.lock_identities()
            entries = _apply(session, edits, entries, ours=earlier is not None)
            store.set_mark(PUBLISHED, Published(entries=entries))
    return [f"- {text}" for text in dict.fromkeys(unfit)] + block.foreign


def _apply(session: Session, edits: Edits, entries: dict[str, str], *, ours: bool) -> dict[str, str]:
    where = session.policy.promotion.target
    lifecycle.lock(session.store, entries)
    lifecycle.change(session, edits.deleted, lambda s: states.reject(s, session.now), why=f"deleted from {where}")
    entries = {id: text for id, text in entries.items() if id not in (*edits.deleted, *edits.reworded)}
    for reworded_id, text in [*edits.reworded.items(), *((None, text) for text in edits.added)]:
        id = reworded_id or session.store.value(SQL["saying"], text=_DATING.sub("", text), body_hash=body_hash(text))
        state = lifecycle.read(session.store, [id]).get(id) if id else None
        if state is None or state.protected:
            draft = Draft(text, text, "hand", session.today)
            memories.add(session, [draft], "created", {draft.id: f"typed into {where}"})
            id = draft.id
        elif ours:
            memories.reword(session, id, text, "hand", f"reworded in {where}")
        else:  # A block from another store, as after moving the folder: nobody typed its lines.
            lifecycle.change(session, [id], states.promote, why=f"found in {where}")
            entries[id] = text
            continue
        lifecycle.change(session, [id], lambda s: _keep(s, session), why=f"typed into {where}")
        entries[id] = text
    return entries


def _keep(state: states.State, session: Session) -> states.State:
    return states.promote(states.pin(states.restore(replace(state, needs_note=False), session.now)))
