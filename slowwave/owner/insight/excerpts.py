"""Looks up memories together with the note lines that they came from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

from slowwave.errors import FileError, InputError
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.results import Memory, Result
from slowwave.store import catalogue
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.text import printable, words

SQL = queries_beside(__file__)

_LINES_AROUND = 1
_BULLET = re.compile(r"^\s*(?:(?:[-*+]|\d+[.)])\s+)?(?:\[[ xX]\]\s)?")


class NoteLine(Result):
    number: int
    text: str
    own: bool
    """Whether this is the memory's own line, and not a neighbouring one shown for context."""


class Excerpt(Result):
    path: str
    headings: list[str]
    """The headings above the lines, nearest first."""
    lines: list[NoteLine]


class SourcedMemory(Memory):
    rejected: bool
    lesson: str | None
    """The owner's decision on this memory that the judge learns from, such as `approved`, if any."""
    originals: list[str]
    """The original texts from which the editor made `text`, if it did."""
    excerpts: list[Excerpt]
    """One excerpt of a note for each original text, or else for the memory itself."""


def note_lines(session: Session, notebook: Notebook, name: str) -> list[str]:
    """Return a note's lines. If it cannot be read, warn and return none."""
    try:
        return split_lines(notebook.text(name))
    except (FileError, InputError) as error:
        session.warn("note_unreadable", str(error))
        return []


def with_sources(session: Session, notebook: Notebook, ids: Sequence[str]) -> list[SourcedMemory]:
    lines_of = cache(partial(note_lines, session, notebook))
    parts = defaultdict(list)
    for row in session.store.rows(SQL["parts"], ids=list(set(ids)), around=_LINES_AROUND):
        parts[row["id"]].append(row)
    return [
        SourcedMemory(
            **dict(memory),
            rejected=own[0]["rejected"],
            lesson=own[0]["lesson"],
            originals=[part["text"] for part in own] if memory.original or len(own) > 1 else [],
            excerpts=[_excerpt(part, lines_of(part["path"])) for part in own if part["path"]],
        )
        for memory in catalogue.describe(session.store, ids)
        if (own := parts[memory.id])
    ]


def _excerpt(source: Row, note: list[str]) -> Excerpt:
    """Build a note excerpt, quoting only lines whose words are all stored, so no secret or forgotten text shows."""
    stored = defaultdict(set)
    for statement in source["statements"] or []:
        for number in range(statement["start_line"], statement["end_line"] + 1):
            stored[number].update(words(statement["body"]))
    own = range(source["start_line"], source["end_line"] + 1)
    quotable = {
        number: printable(text.rstrip())
        for number, text in enumerate(note[: own.stop + _LINES_AROUND], 1)
        if number >= own.start - _LINES_AROUND
        and (its_words := set(words(_BULLET.sub("", text))))
        and its_words <= stored[number]
    }
    if not set(own) <= quotable.keys():
        quotable = {n: text for n, text in quotable.items() if n not in own} | {own.start: source["body"]}
    lines = [NoteLine(number=number, text=text, own=number in own) for number, text in sorted(quotable.items())]
    return Excerpt(path=source["path"], headings=source["headings"] or [], lines=lines)
