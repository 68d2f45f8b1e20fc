"""Looks up memories together with the note lines that they came from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import groupby

from slowwave import reasons
from slowwave.errors import FileError, InputError
from slowwave.model.line import Line
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.pipeline.rank.merits import why_in_file
from slowwave.results import Memory, Result, Verdict
from slowwave.store import catalogue, entries
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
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
    why: str
    """Why it is in the file or out of it, as the latest dream or decision left it. Empty if no dream has ranked it."""
    rejected: bool
    lesson: str | None
    """The owner's decision on this memory that the judge learns from, such as `approved`, if any."""
    excerpts: list[Excerpt]
    """The memory's own place in a note or, for an entry of the editor's, the lines that it cites."""


def note_lines(session: Session, notebook: Notebook, name: str) -> list[str]:
    """Return a note's lines. If it cannot be read, warn and return none."""
    try:
        return split_lines(notebook.text(name))
    except (FileError, InputError) as error:
        session.warn("note_unreadable", str(error))
        return []


def with_sources(session: Session, notebook: Notebook, ids: Sequence[str]) -> list[SourcedMemory]:
    lines_of = cache(partial(note_lines, session, notebook))
    rows = {row["id"]: row for row in session.store.rows(SQL["places"], ids=list(set(ids)), around=_LINES_AROUND)}
    cited, found = entries.citations(session.store, ids), catalogue.describe(session.store, ids)
    why = why_in_file(session.store, [memory.id for memory in found if memory.promoted])
    why |= why_retired(session.store, [memory.id for memory in found if memory.reason])
    return [
        SourcedMemory(
            **dict(memory),
            why=why.get(memory.id) or _why_left_out(row),
            rejected=row["rejected"],
            lesson=row["lesson"],
            excerpts=[_excerpt(row, lines_of(row["path"]))] if row["path"] else _cited_excerpts(cited[memory.id]),
        )
        for memory in found
        if (row := rows.get(memory.id))
    ]


def why_retired(store: Store, ids: Sequence[str]) -> dict[str, str]:
    """Return the sentence that says why each of these memories is quarantined or archived."""
    return {row["id"]: reasons.of_record(row["record"]) for row in store.rows(SQL["retirements"], ids=list(ids))}


def _why_left_out(row: Row) -> str:
    if row["rejected"] or not row["verdict"]:
        return reasons.of_rule("rejected") if row["rejected"] else ""
    verdict = Verdict(**row["verdict"])
    if row["suggestion"] is None:
        return verdict.why
    return reasons.of_suggestion(verdict.rule, verdict.observed, row["suggestion"])


def _cited_excerpts(cited: Sequence[Line]) -> list[Excerpt]:
    """Group the lines that an entry cites by their place, latest day first."""
    cited = sorted(cited, key=lambda line: line.day, reverse=True)
    return [
        Excerpt(
            path=path,
            headings=[heading.lstrip("# ") for heading in reversed(context)],
            lines=[NoteLine(number=line.number, text=line.text, own=True) for line in lines],
        )
        for (path, context), lines in groupby(
            (it for it in cited if not it.is_heading), lambda it: (it.path, it.context)
        )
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
