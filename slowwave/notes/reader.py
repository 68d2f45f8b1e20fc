"""Read a note: its statements, what was refused and why, and remarks for its author."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import groupby

import regex

from slowwave.notes.blocks import Block, Kind, is_bold_title, parse_blocks
from slowwave.notes.cues import Cue
from slowwave.notes.markup import COLONS, LABEL, TIMESTAMP, plain
from slowwave.notes.mending import mend
from slowwave.notes.placeholder import heading_item, is_placeholder
from slowwave.notes.secrets import holds_secret, secret_lines
from slowwave.notes.sentences import Passage, passages, sentences
from slowwave.notes.snapshots import is_pasted_data, is_timed, repeated_lines, snapshot_blocks
from slowwave.notes.statement import Reading, Refusal, Refused, Remark, Statement
from slowwave.notes.subjects import is_name, is_sentence, size, subject_of
from slowwave.notes.transcripts import transcript_blocks

READER_VERSION = 1
"""Raised whenever the same note would read differently, so that unchanged notes are read again."""
MAX_NOTE_BYTES = 4 * 1024 * 1024
MAX_STATEMENT_CHARS = 1_200
WHOLE_ITEM_CHARS = 600

_EXCERPT_CHARS = 80
_CHECK_BOX = regex.compile(r"\[([ xX])\](?:\s+|$)")
_EXPIRY = regex.compile(r"\(expires:?\s([^()]{1,40})\)([.。]?)$", regex.IGNORECASE)
_ISO_DAY = regex.compile(r"\d{4}-\d\d-\d\d")


def read_note(text: str) -> Reading:
    """Read a decoded note. Never raises: what cannot be read is refused with a reason."""
    if len(text) > MAX_NOTE_BYTES or len(text.encode(errors="replace")) > MAX_NOTE_BYTES:
        message = f"This note is over {MAX_NOTE_BYTES // 2**20} MiB, so it was not read. Split it."
        refusal = Refusal(Refused.TOO_LONG, 1, text.rstrip("\n").count("\n") + 1, "")
        return Reading((), (refusal,), (Remark("note_too_long", 1, message),))
    return _Reader(text).read()


class _Reader:
    def __init__(self, text: str) -> None:
        draft = mend(text)
        self.statements: list[Statement] = []
        self.refusals = draft.refusals
        self.remarks = draft.remarks
        self.blocks = parse_blocks(draft.lines)
        self.secrets = {index + 1 for index in secret_lines(draft.original)}
        self.transcripts = transcript_blocks(self.blocks)
        self.snapshots = snapshot_blocks(self.blocks)
        self.repeats = repeated_lines(self.blocks)
        self.snapshot_ends = {block.end for block in self.snapshots}
        self.filled_headings = {block.heading for block in self.blocks}
        self.lead_ins = {block.lead_in for block in self.blocks}
        for block in self.blocks:
            if self._touches_secret(block.start, block.end):
                # What stands under this block may not borrow its words.
                block.text = "" if block.kind is Kind.HEADING else "…"

    def read(self) -> Reading:
        for is_transcript, run in groupby(self.blocks, key=self.transcripts.__contains__):
            blocks = list(run)
            if is_transcript:
                self._refuse(Refused.TRANSCRIPT, blocks[0].start, blocks[-1].end)
            else:
                for block in blocks:
                    self._read_block(block)
        return Reading(
            tuple(self.statements),
            tuple(sorted(self.refusals, key=lambda refusal: refusal.start_line)),
            tuple(sorted(self.remarks, key=lambda remark: remark.line)),
        )

    def _read_block(self, block: Block) -> None:
        if block.kind is Kind.CODE or is_pasted_data(block):
            self._refuse(Refused.CODE, block.start, block.end)
        elif block.kind is not Kind.PARAGRAPH and self._touches_secret(block.start, block.end):
            self._refuse(Refused.SECRET, block.start, block.end)
        elif block in self.snapshots:
            self._refuse(Refused.SNAPSHOT, block.start, block.end, block.text)
            self.snapshot_ends.add(block.end)
        elif block.kind is Kind.HEADING:
            self._read_heading(block)
        elif not is_name(block) and not (block in self.lead_ins and is_bold_title(block)):
            for is_repeat, run in groupby(range(block.start, block.end + 1), key=self.repeats.__contains__):
                numbers = list(run)
                lines = block.lines[numbers[0] - block.start : numbers[-1] - block.start + 1]
                if is_repeat:
                    self._refuse(Refused.SNAPSHOT, numbers[0], numbers[-1], plain(lines[0]))
                else:
                    self._read_lines(block, numbers[0], lines)

    def _read_heading(self, block: Block) -> None:
        title, item = heading_item(block.text)
        # Above a section, `Budget - second draft` is only a title, unless its item is a sentence.
        if item and (block not in self.filled_headings or is_sentence(item) or size(item) > 5):
            stand_in = replace(block, lines=[title])
            self._state(
                replace(block, heading=stand_in), Passage(item, 0, 0), block.start, [Cue.HEADING_ITEM]
            )
        elif block.text and block not in self.filled_headings:
            self._refuse(Refused.PLACEHOLDER, block.start, block.end, block.text)

    def _read_lines(self, block: Block, start: int, lines: list[str]) -> None:
        cues = list(self._block_cues(block))
        if block.kind is Kind.ITEM and (box := _CHECK_BOX.match(lines[0])):
            cues.append(Cue.OPEN_TASK if box[1] == " " else Cue.DONE_TASK)
            lines = [lines[0][box.end() :], *lines[1:]]
        whole = Passage(plain(" ".join(lines)), 0, len(lines) - 1)
        is_short = block.kind is Kind.ITEM and len(whole.text) <= WHOLE_ITEM_CHARS
        if block.kind is Kind.ROW or not whole.text or (is_short and not whole.text.endswith(COLONS)):
            self._state(block, whole, start, cues)
            return
        parts = sentences(lines)
        if parts and parts[-1].text.endswith(COLONS):
            lead_in = parts.pop()
            if self._touches_secret(start + lead_in.first, start + lead_in.last):
                self._refuse(Refused.SECRET, start + lead_in.first, start + lead_in.last)
            elif block not in self.lead_ins and not block.has_children:
                self._refuse(Refused.PLACEHOLDER, start + lead_in.first, start + lead_in.last, lead_in.text)
        found = passages(parts)
        for position, passage in enumerate(found):
            place = [Cue.LATER if position else Cue.OPENING] if len(found) > 1 else []
            if position and position == len(found) - 1:
                place.append(Cue.LAST)
            self._state(block, passage, start, cues + place)

    def _block_cues(self, block: Block) -> Iterator[Cue]:
        yield {Kind.ITEM: Cue.BULLET, Kind.ROW: Cue.TABLE_ROW}.get(block.kind, Cue.PROSE)
        if block.parent:
            yield Cue.NESTED
        if block.numbered:
            yield Cue.NUMBERED
        if block.quoted:
            yield Cue.QUOTE
        if block.lead_in:
            yield Cue.AFTER_LEAD_IN
        if is_timed(block.heading):
            yield Cue.TIMED_HEADING
        if block.start - 1 in self.snapshot_ends:
            self.snapshot_ends.add(block.end)
            yield Cue.BESIDE_SNAPSHOT

    def _state(self, block: Block, passage: Passage, offset: int, cues: list[Cue]) -> None:
        start, end = offset + passage.first, offset + passage.last
        if self._touches_secret(start, end) or holds_secret(passage.text):
            self._refuse(Refused.SECRET, start, end)
            return
        if len(passage.text) > MAX_STATEMENT_CHARS:
            self._refuse(Refused.TOO_LONG, start, end)
            return
        body, expires = self._without_expiry(passage.text, end)
        if is_placeholder(body):
            self._refuse(Refused.PLACEHOLDER, start, end, body)
            return
        if block.kind is Kind.ROW:
            subject, text = "", _row_text(block, dated=expires is not None)
        else:
            subject = "" if Cue.LATER in cues else subject_of(block, body)
            text = f"{subject}: {body}" if subject else body
        if text != body and holds_secret(text):
            self._refuse(Refused.SECRET, start, end)
            return
        if TIMESTAMP.match(body):
            cues = [*cues, Cue.STARTS_WITH_TIME]
        elif LABEL.match(body):
            cues = [*cues, Cue.LABELLED]
        self.statements.append(Statement(text, body, subject, start, end, tuple(cues), expires))

    def _without_expiry(self, text: str, line: int) -> tuple[str, date | None]:
        found = _EXPIRY.search(text)
        if not found:
            return text, None
        day = _iso_day(found[1].strip())
        if day is None:
            message = "This expiry is not a date, so the entry does not expire. Write (expires YYYY-MM-DD)."
            self.remarks.append(Remark("bad_expiry", line, message))
            return text, None
        body = text[: found.start()].rstrip(" |")
        return body if is_sentence(body) else body + found[2], day

    def _touches_secret(self, start: int, end: int) -> bool:
        return bool(self.secrets) and not self.secrets.isdisjoint(range(start, end + 1))

    def _refuse(self, reason: Refused, start: int, end: int, text: str = "") -> None:
        is_safe = not self._touches_secret(start, end) and not holds_secret(text)
        self.refusals.append(Refusal(reason, start, end, text[:_EXCERPT_CHARS] if is_safe else ""))


def _iso_day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if _ISO_DAY.fullmatch(text) else None
    except ValueError:
        return None


def _row_text(row: Block, *, dated: bool) -> str:
    cells = list(row.cells)
    if dated:
        cells[-1] = (cells[-1][0], _EXPIRY.sub("", cells[-1][1]).rstrip())
    return "; ".join(
        f"{header[:_EXCERPT_CHARS]}: {value}" if header else value for header, value in cells if value
    )
