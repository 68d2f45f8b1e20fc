"""Finds the memories and refused lines that a person means by an id, a text or a place in a note."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from slowwave.dream import Dream
from slowwave.owner.insight.excerpts import note_lines
from slowwave.owner.insight.explanation import RefusedLine
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.block import look, read_block
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.published import written_entries
from slowwave.policy import Policy
from slowwave.store import catalogue, memories
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import body_hash, normalise, one_line

SQL = queries_beside(__file__)

_PLACE = re.compile(r"(?i)(.+\.(?:md|markdown)):([0-9]{1,9})")
_PLACE_IN_SOURCE = re.compile(r"(.+/.+):([0-9]{1,9})")
_TRIMMINGS = re.compile(r"(?i)^\[[ x]\] | \((?:expires|as of) [-/.\d]+\)")


@dataclass(frozen=True, slots=True)
class Found:
    ids: list[str] = field(default_factory=list)
    refused: list[RefusedLine] = field(default_factory=list)
    forgotten: bool = False


def look_up(dream: Dream, query: str) -> Found:
    """Find what a query refers to, trying it as an id, a NOTE:LINE place, a whole text and then a fragment."""
    store, query = dream.store, one_line(query)
    if memories.any_id_starts_with(store, query):
        return Found([catalogue.resolve_id(store, query)])
    if place := _PLACE.fullmatch(query):
        return _at_place(dream.session, dream.policy, dream.file, place[1], int(place[2]))
    if (place := _PLACE_IN_SOURCE.fullmatch(query)) and not dream.notebook.is_on_disk(place[1]):
        return _at_line(store, place[1], int(place[2]))
    entry = next(iter(read_block([query]).texts), query)
    text = _TRIMMINGS.sub("", entry)
    if ids := [id for id, line in written_entries(store).items() if line == entry]:
        return Found(ids)
    hashes = [body_hash(text), body_hash(query)]
    if ids := [known.id for same in memories.by_body(store, hashes).values() for known in same]:
        return Found(ids)
    if memories.forgotten(store, hashes):
        return Found(forgotten=True)
    if not (fragment := normalise(text)):
        return Found()
    in_entries = {id: said for id, line in written_entries(store).items() if fragment in (said := normalise(line))}
    holders = in_entries | dict(_memories_with(store, fragment))
    if ids := [id for id, whole in holders.items() if whole == fragment]:
        return Found(ids)
    # A copy of an entry is shown with its memory, so it is not a second match.
    refused = _refusals_with(dream.session, dream.notebook, fragment)
    return Found(list(holders), [line for line in refused if not (holders and line.reason == "echo")])


def is_absolute_place(query: str) -> bool:
    """Return whether the query is PATH:LINE with an absolute path, the only kind that is resolved on disk."""
    place = _PLACE.fullmatch(one_line(query))
    return place is not None and Path(place[1]).is_absolute()


def _at_place(session: Session, policy: Policy, file: MemoryFile, name: str, line: int) -> Found:
    """Find what is on a line of a note or of the memory file. The path may be absolute, or omit the notes folder."""
    path, folder = Path(name), session.workspace.folder
    if folder and path.is_absolute():
        roots = (root for root in path.parents if Path(os.path.realpath(root)) == folder.resolve())
        path = next((path.relative_to(root) for root in roots), path)
    if file.target and path == Path(policy.promotion.target):
        return _entry_at(session.store, file, line)
    found = (_at_line(session.store, note.as_posix(), line) for note in (path, policy.notes.folder / path))
    return next((there for there in found if there != Found()), Found())


def _entry_at(store: Store, file: MemoryFile, line: int) -> Found:
    document, written = file.read(), written_entries(store)
    index = line - 1 - len(split_lines(document.head))
    if not 0 <= index < len(document.lines):
        return Found()
    items = read_block(document.lines, written.values()).items
    there = {look(item.text) for item in items if document.lines[index] in item.lines}
    return Found([id for id, text in written.items() if look(text) in there])


def _at_line(store: Store, path: str, line: int) -> Found:
    refusals = (RefusedLine(**row) for row in store.rows(SQL["refusals"], path=path))
    return Found(
        store.column(SQL["at_line"], path=path, line=line),
        [refusal for refusal in refusals if refusal.start_line <= line <= refusal.end_line],
    )


def _memories_with(store: Store, fragment: str) -> Iterator[tuple[str, str]]:
    """Yield the memories that contain a fragment. Python compares, as PostgreSQL's case folding varies by locale."""
    after = ""
    while rows := store.rows(SQL["texts"], after=after):
        yield from ((row["id"], text) for row in rows if fragment in (text := normalise(row["text"])))
        after = rows[-1]["id"]


def _refusals_with(session: Session, notebook: Notebook, fragment: str) -> Iterator[RefusedLine]:
    """Yield the refused lines that contain a fragment. The notes are searched too, as stored excerpts are partial."""
    for path, rows in groupby(session.store.rows(SQL["refusals"], path=None), key=lambda row: row["path"]):
        lines = note_lines(session, notebook, path)
        for row in rows:
            texts = (row["excerpt"], "".join(lines[row["start_line"] - 1 : row["end_line"]]))
            if any(fragment in normalise(text) for text in texts):
                yield RefusedLine(**row)
