"""Read hand edits of the block as the owner's decisions: a deleted line is "never", and an added one is pinned.

A block that slowwave wrote earlier or elsewhere is no decision, and new text must pass the gates that a note's does.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from difflib import SequenceMatcher

from slowwave.model import state as states
from slowwave.notes.language.dates import dated
from slowwave.notes.language.risky_orders import is_risky_order
from slowwave.notes.language.steering import steers_editor
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret, may_hold_secret
from slowwave.notes.voices import voice_within
from slowwave.pipeline.memory_file import stamps
from slowwave.pipeline.memory_file.block import Block, Item, look, read_block
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.published import PUBLISHED, Published, published, written_sections
from slowwave.store import decisions, lifecycle, memories
from slowwave.store import entries as stored_entries
from slowwave.store.memories import ID_LENGTH, Draft
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import body_hash, digest, one_line, words

SQL = queries_beside(__file__)

_SAME_LINE_ABOVE = 0.6
_DATING = re.compile(r" \(as of \d{4}-\d\d-\d\d\)$")
_STRUCK_OUT = re.compile(r"~~[^~].*~~\.?")
_MARKUP = re.compile(r"^(?:[\s#>]|[-*+] )+|<!--|-->")


def absorb_edits(session: Session, document: Document) -> list[str]:
    """Record the edits made since the block was written.

    Returns the lines that stay in it but are not memories, the last of which stands for its stamp.
    """
    if not document.has_block:
        return [stamps.BLANK]  # A lost or emptied file says nothing about its entries.
    store, earlier = session.store, published(session.store)
    entries = earlier.entries if earlier else {}
    block, origin = _trace(store, document, entries)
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
        return [stamps.BLANK]
    found, written = {stamps.key_of(it.text): it for it in block.items}, set(map(stamps.key_of, entries.values()))
    gone = {id: text for id, text in entries.items() if stamps.key_of(text) in origin.keys - found.keys()}
    typed = [item.text for key, item in found.items() if key not in written | origin.keys]
    arrived = [item for key, item in found.items() if key not in written and not origin.is_ours]
    where = str(document.path).removeprefix(f"{session.workspace.folder}/")
    if earlier and origin.keys != written and found.keys() != written:
        session.warn(
            "block_replaced",
            f"The block in {document.path} was written earlier or on another machine. The entries that it lacks do "
            "not count as rejected, nor its other lines as pinned. To reject an entry, delete it from the new block.",
        )
    if gone or typed or arrived:
        with session.transaction(), session.as_owner():
            store.lock_identities()
            lifecycle.lock(store, entries)
            if held := [text for text in typed if _hold_back(session, text, where)]:
                # An entry stays as it was if its new wording is held back.
                typed, spared = [text for text in typed if text not in held], find_rewordings(gone, held).values()
                gone = {id: text for id, text in gone.items() if id not in spared}
            staying = {id: text for id, text in entries.items() if id not in gone}
            added = _take_in(session, gone, typed, staying, where, ours=earlier is not None)
            adopted = _adopt(session, arrived, where, known_too=earlier is None)
            placed = {item.text: item.section for item in arrived}
            sections = {id: placed[text] for id, text in adopted.items() if placed[text]}
            store.save(
                PUBLISHED, Published(entries=staying | added | adopted, sections=written_sections(store) | sections)
            )
        session.counts["hand_edits"] += len(gone.keys() | added.keys())
    if origin.keys == written:
        _follow_sections(session, block)
    return [*block.foreign, stamps.BLANK]


def _trace(store: Store, document: Document, entries: Mapping[str, str]) -> tuple[Block, stamps.Origin]:
    """Read the block, and work out which block it was before anyone edited it."""
    block, stamp = sift(store, document, entries), stamps.stamp_in(document.lines)
    forgotten = _forgotten(store, [it.text for it in read_block(block.foreign).items if it.text not in block.texts])
    origin = stamps.origin_of(store, stamp, block.texts, entries.values())
    if forgotten and stamp == stamps.stamp_of(texts := [*block.texts, *forgotten]):
        origin = stamps.origin_of(store, stamp, texts, entries.values())
    if origin.keys == set(map(stamps.key_of, entries.values())) or stamp is None:
        return block, origin
    # The headings of another block are slowwave's, and so is a line of it that has been forgotten since.
    block = sift(store, document, entries, sections=[""])
    outdated = {f"- {text}" for text in forgotten if stamps.key_of(text) in origin.keys}
    return Block(block.items, [line for line in block.foreign if line not in outdated]), origin


def _hold_back(session: Session, text: str, where: str) -> bool:
    """Return whether a new line must wait for the owner, as it would in a note. If so, store it as a suggestion."""
    store, voice = session.store, voice_within(text)
    id = _memory_saying(store, text)
    if id and id in decisions.owners_lines(store):
        return False
    if not (_is_unsafe(text) or (id and store.value(SQL["waits_for_owner"], id=id))):
        return False
    if not (id or _is_stored(store, text)):
        id = _create(session, text, f"found in {where}, and held back", cues=[f"voice:{voice}"] if voice else [])
    advice = f" If it is yours, `slowwave pin {id}` puts it back." if id else ""
    session.warn(
        "block_line_held",
        f"A new line in the block of {where} may be someone else's words, a planted order or a secret, so it leaves "
        f"the file and waits for your approval.{advice}",
    )
    return True


def _is_unsafe(text: str) -> bool:
    return bool(voice_within(text)) or steers_editor(text) or is_risky_order(text) or may_hold_secret(text)


def _adopt(session: Session, items: Sequence[Item], where: str, *, known_too: bool) -> dict[str, str]:
    """Store the unknown lines of a block from elsewhere as unreviewed entries, and return their texts by id.

    With `known_too`, the lines that are stored already become entries as well.
    """
    store, adopted, why = session.store, {}, f"found in {where}"
    for item in items:
        if _is_stored(store, item.text):
            if known_too and (id := _memory_saying(store, item.text)):
                adopted[id] = item.text
        elif not _hold_back(session, item.text, where):
            adopted[_create(session, item.text, why, section=item.section)] = item.text
    lifecycle.change(session, adopted, states.promote, why=why)
    return adopted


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


def sift(store: Store, document: Document, entries: Mapping[str, str], sections: Collection[str] = ()) -> Block:
    """Read the block, and count as foreign the typed lines that may not be stored, such as secrets."""
    block = _read_gated(document.lines, entries.values(), [*written_sections(store).values(), *sections])
    written = {look(text) for text in entries.values()}
    typed = [text for text in block.texts if look(text) not in written]
    forgotten = _forgotten(store, typed)
    unfit = {
        text
        for text in typed
        if is_placeholder(text)
        or holds_secret(text)
        or _STRUCK_OUT.fullmatch(_DATING.sub("", text))
        or text in forgotten
    }
    kept = [line for item in block.items if item.text in unfit for line in (item.lines[0].lstrip(), *item.lines[1:])]
    return Block([item for item in block.items if item.text not in unfit], kept + block.foreign)


def _read_gated(lines: Sequence[str], written: Collection[str], sections: Collection[str]) -> Block:
    """Read the block, and count as an item any typed heading, quotation, comment or code that could not be an entry.

    The agent loads those lines too, so they must wait for the owner as an item would.
    """
    block = read_block(lines, written, sections)
    typed = {*block.foreign, *(line for line in lines if line.startswith("#") and line[3:].strip() not in sections)}
    texts = {line: one_line(_MARKUP.sub("", line)) for line in lines if line in typed}
    unsafe = {line: text for line, text in texts.items() if _is_unsafe(text) and not holds_secret(text)}
    if not unsafe:
        return block
    rest = [_comment_end(line) if line in unsafe else line for line in lines]
    block = read_block(rest, written, sections)
    return Block([*block.items, *(Item(text, [line]) for line, text in unsafe.items())], block.foreign)


def _comment_end(line: str) -> str:
    """Return the mark with which a line opens or closes a longer comment. It must stay when the line leaves."""
    opens, closes = "<!--" in line, "-->" in line
    return "" if opens == closes else "<!--" if opens else "-->"


def _forgotten(store: Store, texts: Sequence[str]) -> set[str]:
    hashes = {text: body_hash(_DATING.sub("", text)) for text in texts}
    forgotten = memories.forgotten(store, hashes.values()) if hashes else set()
    return {text for text, hash in hashes.items() if hash in forgotten}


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
            decisions.record(
                session, "reword", [id], text=_without_old_day(text, gone.get(id, "")), why=f"reworded in {where}"
            )
        entries[id] = text
    lifecycle.change(session, entries, states.promote, why=f"{'typed into' if ours else 'found in'} {where}")
    return entries


def _without_old_day(text: str, earlier: str) -> str:
    """Remove the day that a reworded line still has from the earlier entry, unless its words depend on that day."""
    bare = _DATING.sub("", text)
    return bare if earlier.endswith(text.removeprefix(bare)) and dated(bare, date.min) == bare else text


def _memory_saying(store: Store, text: str, *, but: Collection[str] = states.PROTECTED) -> str | None:
    """Return the memory that a line of the block is, unless it was archived for one of the reasons in `but`."""
    id: str | None = store.value(
        SQL["saying"], text=_DATING.sub("", text), body_hash=body_hash(text), protected=list(but)
    )
    return id


def _is_stored(store: Store, text: str) -> bool:
    return _memory_saying(store, text, but=()) is not None


def _create(session: Session, text: str, why: str, *, cues: Sequence[str] = (), section: str = "") -> str:
    """Store a line of the block. Its id comes from its text, so that a plan and the run that applies it agree.

    With a `section`, it becomes an entry that the editor may replace.
    """
    store, id = session.store, digest(session.workspace.salt, "hand", text)[:ID_LENGTH]
    if memories.taken(store, [id]):
        id = memories.new_id()
    draft = Draft(text, text, "hand", session.today, id, cues=tuple(cues))
    if section:
        draft = replace(draft, origin="editor", subject=section, line=stored_entries.next_position(store))
    memories.add(session, [draft], "created", {id: why})
    if section:
        row = {"memory_id": id, "section": section, "importance": stored_entries.DEFAULT_IMPORTANCE}
        store.insert("entries", [row | {"suspended": False, "replaces": []}])
    return id
