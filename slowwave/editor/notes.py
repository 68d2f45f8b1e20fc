"""The notes as the editor may see them: lines, less everything that must not leave the machine or come back."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime

from slowwave.errors import FileError, InputError
from slowwave.model.line import CONVERSATION, Line, key_of, without_marker
from slowwave.model.statement import Refused
from slowwave.notes.blocks import Block, Kind, parse_blocks
from slowwave.notes.days import note_day
from slowwave.notes.draft import prepare_note
from slowwave.notes.language.privacy import private_matter
from slowwave.notes.language.traces import Traces
from slowwave.notes.markup import plain, without_comments
from slowwave.notes.secrets import may_hold_secret, suspect_lines
from slowwave.notes.voices import Voice, is_outdated, voice_of_note, voice_within, voices
from slowwave.pipeline.ingest.forgotten import forgotten_among
from slowwave.pipeline.ingest.stage import Ingest, note_digest
from slowwave.pipeline.ingest.transcripts import parts_in_note
from slowwave.pipeline.rank.eligibility import exclusion
from slowwave.policy import MOVED_NOTE
from slowwave.store import turns
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.text import digest

SQL = queries_beside(__file__)

WRITTEN = "written:"
"""Followed by a day, it is the path of the memories that `write` made on that day."""

_LONGEST_LINE = 2000
_LONGEST_CONTEXT = 200
_STRUCK_OUT = re.compile(r"(?<!~)~~(?=[^\s~])(?:(?!~~).)+~~ ?", re.DOTALL)
_FENCE = re.compile(r"\s*(?:```|~~~)")


class Notes:
    """A view of the notes as ingest last read them. Make a new one after the store may have changed."""

    def __init__(self, ingest: Ingest) -> None:
        session, notebook, self._as_note = ingest.session, ingest.notebook, ingest.as_note
        self._session, self._store, self._notebook = session, session.store, notebook
        self._limits = limits = notebook.policy.promotion
        self._lines: dict[str, list[Line] | None] = {}
        self._digests: dict[str, str] = {}
        self.versions: dict[str, str] = {}
        """For each note, a digest that changes whenever its lines could."""
        rules = repr((limits.exclude_headings, limits.exclude_patterns, self._store.value(SQL["tombstones"])))
        for row in self._store.rows(SQL["versions"], today=session.today):
            if not row["path"].endswith(MOVED_NOTE) and not self.is_excluded(row["path"]):
                self._digests[row["path"]] = row["digest"]
                exceptions = (row["exceptions"] or "") + (row["turn_exceptions"] or "")
                self.versions[row["path"]] = digest(rules, row["digest"], exceptions)
        for row in self._store.rows(SQL["written_days"], today=session.today):
            self.versions[f"{WRITTEN}{row['day']}"] = digest(rules, row["digest"] or "")

    def is_excluded(self, path: str) -> bool:
        return not path.startswith((WRITTEN, CONVERSATION)) and self._notebook.excludes(path)

    def excludes(self, line: Line) -> bool:
        """Return whether the policy excludes the line, by its note, its headings or its text."""
        headings = [*line.context, *([line.text] if line.is_heading else [])]
        return self.is_excluded(line.path) or bool(
            exclusion([plain(without_marker(line.text))], headings, self._limits)
        )

    def day(self, path: str) -> date:
        """Return a note's day: that in its name, or else that of its last change."""
        if path.startswith(WRITTEN):
            return date.fromisoformat(path.removeprefix(WRITTEN))
        today, folder = self._session.today, self._notebook.folder
        day = note_day(path, today).day
        if day is None and folder and self._notebook.is_on_disk(path):
            with suppress(OSError):  # It has just been deleted.
                day = self._session.local_day(datetime.fromtimestamp((folder / path).stat().st_mtime, UTC))
        return min(day or today, today)

    def lines(self, path: str) -> list[Line] | None:
        """Return a note's lines, or None if it is gone, emptied, unreadable, or has changed since ingest read it."""
        if path not in self._lines:
            found = None
            if path in self.versions:
                found = self._written(path) if path.startswith(WRITTEN) else self._of_note(path)
            self._lines[path] = found and self.sendable(found)
        return self._lines[path]

    def _written(self, path: str) -> list[Line]:
        day = self.day(path)
        rows = self._store.rows(SQL["written"], day=day, today=self._session.today)
        return [Line(path, key_of(row["text"], ()), day, 0, row["text"], stated_ids=(row["id"],)) for row in rows]

    def _of_note(self, path: str) -> list[Line] | None:
        try:
            text = self._notebook.text(path)
        except (FileError, InputError):  # Ingest reports it.
            return None
        if note_digest(text) != self._digests[path] or not text.strip():
            return None
        note, written_at = self._as_note(path, text)
        draft = prepare_note(note)
        if any(remark.code == "unfinished_merge" for remark in draft.remarks):
            return None
        statements = defaultdict(list)
        for row in self._store.rows(SQL["statements"], path=path, today=self._session.today):
            for number in range(row["start_line"], row["end_line"] + 1):
                statements[number].append(row)
        hidden = {index + 1 for index in suspect_lines(draft.original)}
        hidden.update(number for number, rows in statements.items() if any(may_hold_secret(r["body"]) for r in rows))
        refused = self._store.rows(SQL["refused"], path=path)
        for row in refused:
            hidden.update(range(row["start_line"], row["end_line"] + 1))
        shown = {
            number: left
            for number, line in enumerate(_without_struck_out(without_comments(draft.lines)), 1)
            if number not in hidden and (left := _without_taken_back(line, statements[number]))
        }
        blocks = parse_blocks(draft.lines)
        day = self._session.local_day(min(written_at, self._session.now)) if written_at else self.day(path)
        if is_outdated(note):
            return []
        is_quarantined = self._store.value(SQL["is_quarantined"], path=path)
        of_note = Voice.QUARANTINE if is_quarantined else voice_of_note(path)
        spans = [(row["start_line"], row["end_line"]) for row in refused if row["reason"] == Refused.TRANSCRIPT]
        lines = [
            *_as_lines(path, day, shown, blocks, statements, of_note),
            *self._turns(path, note, spans, day, of_note),
        ]
        return sorted(lines, key=lambda line: line.number)

    def _turns(self, path: str, note: str, spans: list[tuple[int, int]], day: date, voice: Voice | None) -> list[Line]:
        """Return the turns of a note's transcripts. They are read from the note, since the stored ones expire."""
        if not (parts := parts_in_note(self._session, path, note, spans, day)):
            return []
        taken_back = turns.taken_back(self._store, [part.id for part in parts])
        lines = [part.as_line(path, part.message.line) for part in parts if part.id not in taken_back]
        return [replace(line, voice=voice.value) for line in lines] if voice else lines

    def sendable(self, lines: list[Line]) -> list[Line]:
        """Return the lines that neither hold nor stand under something forgotten, secret, private or excluded."""
        texts = list({text for line in lines for text in (line.text, *line.context)})
        unfit = forgotten_among(self._store, texts) | {text for text in texts if private_matter(without_marker(text))}
        unfit.update(filter(may_hold_secret, texts))
        return [line for line in lines if unfit.isdisjoint((line.text, *line.context)) and not self.excludes(line)]


def _without_struck_out(lines: list[str]) -> list[str]:
    """Return the same number of lines, less what is struck out. A strike ends with its paragraph."""
    paragraphs = "\n".join(lines).split("\n\n")
    cut = (_STRUCK_OUT.sub(lambda found: "\n" * found[0].count("\n"), each) for each in paragraphs)
    return "\n\n".join(cut).split("\n")


def _without_taken_back(line: str, statements: Sequence[Row]) -> str:
    """Return the line without its statements that were taken back, or nothing if no content is left."""
    if bodies := [row["body"] for row in statements if row["taken_back"]]:
        if len(bodies) == len(statements) or not all(Traces([body]).are_in(line) for body in bodies):
            return ""
        line = Traces(bodies).blank(line)
    has_content = any(map(str.isalnum, without_marker(line))) and not _FENCE.match(line)
    return line.rstrip() if has_content else ""


def _as_lines(
    path: str,
    day: date,
    shown: Mapping[int, str],
    blocks: list[Block],
    statements: Mapping[int, list[Row]],
    of_note: Voice | None,
) -> Iterator[Line]:
    block_at = {number: block for block in blocks for number in range(block.start, block.end + 1)}
    outside = voices(blocks)
    for number, text in shown.items():
        block = block_at.get(number)
        above = _numbers_above(block, block_at) if block else []
        context = tuple(shown[other].strip()[:_LONGEST_CONTEXT] for other in above if other in shown)
        voice = of_note or (outside.get(block) or voice_within(block.text) if block else None)
        ids = tuple(sorted({row[column] for row in statements[number] for column in ("stated_id", "memory_id")}))
        pieces = textwrap.wrap(text, _LONGEST_LINE) if len(text) > _LONGEST_LINE else [text]
        for piece in pieces:
            if not may_hold_secret(plain(piece)):
                yield Line(path, key_of(piece, context), day, number, piece, context, voice and voice.value, ids)


def _numbers_above(block: Block, block_at: Mapping[int, Block]) -> list[int]:
    """Return the numbers of the lines that a block stands under: headings, a lead-in, parents and a table's header."""
    numbers = {block.lead_in.end} if block.lead_in else set()
    for link in ("heading", "parent"):
        other = getattr(block, link)
        while other:
            numbers.add(other.start)
            other = getattr(other, link)
    if block.kind is Kind.ROW:
        first = block.start
        while first - 1 in block_at and block_at[first - 1].kind is Kind.ROW:
            first -= 1
        numbers.add(first - 2)
    return sorted(numbers)
