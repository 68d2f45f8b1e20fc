"""Read hand edits of the block as the owner's decisions: a deleted line is "never", and an added one is pinned."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from slowwave.model import state as states
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret
from slowwave.pipeline.memory_file.block import Block, look, read_block
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.published import PUBLISHED, Published, published, written_sections
from slowwave.store import decisions, lifecycle, memories
from slowwave.store import entries as stored_entries
from slowwave.store.memories import ID_LENGTH, Draft
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import body_hash, digest, words

SQL = queries_beside(__file__)

_SAME_LINE_ABOVE = 0.6
_DATING = re.compile(r" \(as of \d{4}-\d\d-\d\d\)$")
_STRUCK_OUT = re.compile(r"~~[^~].*~~\.?")


def absorb_edits(session: Session, document: Document) -> list[str]:
    """Record the edits made since the block was written. Returns the lines that stay in it but are not memories."""
    if not document.has_block:
        return []  # a lost or emptied file says nothing about its entries
    earlier = published(session.store)
    entries = earlier.entries if earlier else {}
    block = sift(session.store, document, entries)
    if any(map(holds_secret, block.foreign)):
        session.warn(
            "secret_in_block",
            f"A line typed into the block in {document.path} seems to hold a secret. slowwave did not store it, "
            "but the agent loads it. Remove the line.",
        )
    if not block.items and not block.foreign and len(entries) > 1:
        session.warn(
            "block_emptied",
            f"The block in {document.path} was emptied. That is not taken as rejecting every entry, so it is filled "
            "again. To reject an entry, delete its line and leave another.",
        )
        return []
    found, written = {look(text): text for text in block.texts}, {look(text) for text in entries.values()}
    gone = {id: text for id, text in entries.items() if look(text) not in found}
    typed = [text for key, text in found.items() if key not in written]
    where = str(document.path).removeprefix(f"{session.workspace.folder}/")
    if gone or typed:
        with session.transaction(), session.as_owner():
            session.store.lock_identities()
            lifecycle.lock(session.store, entries)
            staying = {id: text for id, text in entries.items() if id not in gone}
            added = _take_in(session, gone, typed, staying, where, ours=earlier is not None)
            session.store.save(PUBLISHED, Published(entries=staying | added, sections=written_sections(session.store)))
        session.counts["hand_edits"] += len(gone.keys() | added.keys())
    _follow_sections(session, block)
    return block.foreign


def _follow_sections(session: Session, block: Block) -> None:
    """Store the section that each line now stands in, as the owner may have moved lines or renamed headings."""
    if not ((written := published(session.store)) and written.sections):
        return
    found = defaultdict(list)
    for item in block.items:
        found[look(item.text)].append(item.section)
    sections = {}
    for id, text in written.entries.items():
        here, before = found[look(text)], written.sections.get(id, "")
        sections[id] = before if before in here or not here else here[0]
    if (sections := {id: name for id, name in sections.items() if name}) and sections != written.sections:
        with session.transaction():
            stored_entries.move(
                session.store, {id: it for id, it in sections.items() if it != written.sections.get(id)}
            )
            session.store.save(PUBLISHED, Published(entries=written.entries, sections=sections))


def sift(store: Store, document: Document, entries: Mapping[str, str]) -> Block:
    """Read the block, and count as foreign the typed lines that may not be stored, such as secrets."""
    block = read_block(document.lines, entries.values(), written_sections(store).values())
    written = {look(text) for text in entries.values()}
    typed = [text for text in block.texts if look(text) not in written]
    forgotten = memories.forgotten(store, [body_hash(_DATING.sub("", text)) for text in typed])
    unfit = {
        text
        for text in typed
        if is_placeholder(text)
        or holds_secret(text)
        or _STRUCK_OUT.fullmatch(text)
        or body_hash(_DATING.sub("", text)) in forgotten
    }
    kept = [line for item in block.items if item.text in unfit for line in (item.lines[0].lstrip(), *item.lines[1:])]
    return Block([item for item in block.items if item.text not in unfit], kept + block.foreign)


def find_rewordings(gone: Mapping[str, str], typed: Sequence[str]) -> dict[str, str]:
    """Map each typed line that rewords a vanished entry to that entry's id. The most similar pair up first."""
    pairs = sorted((-_likeness(old, new), id, new) for id, old in gone.items() for new in typed)
    found: dict[str, str] = {}
    for unlikeness, id, text in pairs:
        if -unlikeness >= _SAME_LINE_ABOVE and text not in found and id not in found.values():
            found[text] = id
    return found


def _likeness(old: str, new: str) -> float:
    """Rate two lines from 0 to 1. A line that only adds or drops words always counts as a rewording."""
    shorter, longer = sorted([set(words(old)), set(words(new))], key=len)
    is_part = len(shorter) > 2 and shorter <= longer
    return max(SequenceMatcher(None, old, new, autojunk=False).ratio(), _SAME_LINE_ABOVE * is_part)


def _take_in(
    session: Session,
    gone: Mapping[str, str],
    typed: Sequence[str],
    staying: Mapping[str, str],
    where: str,
    *,
    ours: bool,
) -> dict[str, str]:
    """Record a decision for each line that is gone or was typed, and return the typed entries by their ids."""
    owners: dict[str, str] = {}
    for text in typed:
        if (id := _memory_saying(session.store, text)) and id not in staying and id not in owners.values():
            owners[text] = id
    unclaimed = {id: text for id, text in gone.items() if id not in owners.values()}
    owners |= find_rewordings(unclaimed, [text for text in typed if text not in owners])
    usable = {id for id, state in lifecycle.read(session.store, list(owners.values())).items() if not state.protected}
    deleted = gone.keys() - usable
    decisions.record(session, "never", deleted, why=f"deleted from {where}")
    entries = {}
    for text in typed:
        if (id := owners.get(text, "")) not in usable:
            id = _create(session, text, f"typed into {where}")
            decisions.record(session, "pin", [id], why=f"typed into {where}")
        elif ours:  # Otherwise the block comes from another store, as after moving the folder, and nobody typed it.
            decisions.record(session, "reword", [id], text=text, why=f"reworded in {where}")
        entries[id] = text
    lifecycle.change(session, entries, states.promote, why=f"{'typed into' if ours else 'found in'} {where}")
    return entries


def _memory_saying(store: Store, text: str) -> str | None:
    id: str | None = store.value(
        SQL["saying"], text=_DATING.sub("", text), body_hash=body_hash(text), protected=list(states.PROTECTED)
    )
    return id


def _create(session: Session, text: str, why: str) -> str:
    """Store a typed line. Its id comes from its text, so that a plan and the run that applies it agree."""
    id = digest(session.workspace.salt, "hand", text)[:ID_LENGTH]
    if memories.taken(session.store, [id]):
        id = memories.new_id()
    memories.add(session, [Draft(text, text, "hand", session.today, id)], "created", {id: why})
    return id
