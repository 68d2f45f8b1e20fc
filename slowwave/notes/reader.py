"""Reads a note into its statements, the text that was refused and why, and warnings for its author."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import groupby

import regex

from slowwave.model.statement import Cue, Reading, Refusal, Refused, Remark, Statement
from slowwave.notes.blocks import BOLD_TITLE_LEVEL, Block, Kind, parse_blocks
from slowwave.notes.draft import prepare_note
from slowwave.notes.language.grammar import is_generic
from slowwave.notes.language.punctuation import COLON, ends_with, is_sentence
from slowwave.notes.lists import join_short_lists
from slowwave.notes.markup import EXPIRY, LABEL, TIMESTAMP, plain
from slowwave.notes.pastes import is_pasted_data, is_timed, repeated_lines, snapshot_blocks
from slowwave.notes.placeholder import heading_item, is_placeholder
from slowwave.notes.secrets import holds_secret, secret_lines
from slowwave.notes.sentences import Passage, passages, sentences
from slowwave.notes.titles import only_names, reversal_of, titles_of
from slowwave.notes.transcripts import transcript_blocks
from slowwave.notes.voices import Voice, is_outdated, voice_within, voices
from slowwave.text import size

READER_VERSION = 8
"""Increase this whenever the same note would be read differently, so that unchanged notes are read again."""
MAX_NOTE_BYTES = 2 * 1024 * 1024
MAX_NOTE_LINES = 100_000
MAX_STATEMENT_CHARS = 1_200
WHOLE_ITEM_CHARS = 600

_EXCERPT_CHARS = 80
_TITLE_WORDS = 5
_CHECK_BOX = regex.compile(r"\[([ xX])\](?:\s+|$)")
_ISO_DAY = regex.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


def read_note(text: str) -> Reading:
    """Read a note's text into statements. Whatever cannot become one is refused with a reason."""
    lines = max(text.count("\n"), text.count("\r")) + (not text.endswith(("\n", "\r")))
    if lines > MAX_NOTE_LINES or len(text.encode(errors="replace")) > MAX_NOTE_BYTES:
        limits = f"{MAX_NOTE_BYTES // 2**20} MiB or {MAX_NOTE_LINES:,} lines"
        remark = Remark("note_too_long", 1, f"This note is over {limits}, so it was not read. Split it.")
        return Reading((), (Refusal(Refused.TOO_LONG, 1, lines, ""),), (remark,))
    return _Reader(text).read()


class _Reader:
    def __init__(self, text: str) -> None:
        draft = prepare_note(text)
        self.statements: list[Statement] = []
        self.refusals = draft.refusals
        self.remarks = draft.remarks
        self.blocks = parse_blocks(draft.lines)
        self.secrets = {index + 1 for index in secret_lines(draft.original)}
        self.transcripts = transcript_blocks(self.blocks)
        self.snapshots = snapshot_blocks(self.blocks)
        self.voices = dict.fromkeys(self.blocks, Voice.OUTDATED) if is_outdated(text) else voices(self.blocks)
        self.repeats = repeated_lines(self.blocks)
        self.snapshot_ends = {block.end for block in self.snapshots}
        self.filled_headings = {block.heading for block in self.blocks}
        self.lead_ins = {block.lead_in for block in self.blocks}
        for block in self.blocks:
            if self._touches_secret(block.start, block.end):
                # Hide the text, so that the lines below it cannot take a secret as their subject.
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
            tuple(join_short_lists(self.statements, self.blocks)),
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
        elif block.kind is Kind.HEADING:
            self._read_heading(block)
        elif not only_names(block):
            for is_repeat, run in groupby(range(block.start, block.end + 1), key=self.repeats.__contains__):
                numbers = list(run)
                lines = block.lines[numbers[0] - block.start : numbers[-1] - block.start + 1]
                if is_repeat:
                    self._refuse(Refused.SNAPSHOT, numbers[0], numbers[-1], plain(lines[0]))
                else:
                    self._read_lines(block, numbers[0], lines)

    def _read_heading(self, block: Block) -> None:
        title, item = heading_item(block.text)
        is_lone = block not in self.filled_headings
        if is_lone and block.level == BOLD_TITLE_LEVEL and not is_generic(block.text):
            self._state(block, Passage(block.text, 0, 0), block.start, [Cue.PROSE])
        elif item and not is_generic(item) and (is_lone or _carries_item(title, item)):
            under_title = replace(block, heading=replace(block, lines=[title]))
            if block in self.voices:
                self.voices[under_title] = self.voices[block]
            self._state(under_title, Passage(item, 0, len(block.lines) - 1), block.start, [Cue.HEADING_ITEM])
        elif block.text and is_lone:
            self._refuse(Refused.PLACEHOLDER, block.start, block.end, block.text)

    def _read_lines(self, block: Block, start: int, lines: list[str]) -> None:
        cues = list(self._block_cues(block))
        if block.kind is Kind.ITEM and (box := _CHECK_BOX.match(lines[0])):
            cues.append(Cue.OPEN_TASK if box[1] == " " else Cue.DONE_TASK)
            lines = [lines[0][box.end() :], *lines[1:]]
        whole = Passage(plain(" ".join(lines)), 0, len(lines) - 1)
        is_short = block.kind is Kind.ITEM and len(whole.text) <= WHOLE_ITEM_CHARS
        if block.kind is Kind.ROW or not whole.text or (is_short and not ends_with(whole.text, COLON)):
            self._state(block, whole, start, cues)
            return
        parts = sentences(lines)
        if parts and ends_with(parts[-1].text, COLON):
            lead_in = parts.pop()
            if self._touches_secret(start + lead_in.first, start + lead_in.last):
                self._refuse(Refused.SECRET, start + lead_in.first, start + lead_in.last)
            elif block not in self.lead_ins and not block.children:
                self._refuse(Refused.PLACEHOLDER, start + lead_in.first, start + lead_in.last, lead_in.text)
        found = passages(parts)
        # An expiry that ends a line holds for every sentence of that line.
        expiries = {part.last: _expiry(part.text) for part in found}
        for position, passage in enumerate(found):
            place = [Cue.LATER if position else Cue.OPENING] if len(found) > 1 else []
            if position and position == len(found) - 1:
                place.append(Cue.LAST)
            self._state(block, passage, start, cues + place, expiries.get(passage.last))

    def _block_cues(self, block: Block) -> Iterator[Cue]:
        yield {Kind.ITEM: Cue.BULLET, Kind.ROW: Cue.TABLE_ROW}.get(block.kind, Cue.PROSE)
        if block.parent:
            yield Cue.NESTED
        if block.children:
            yield Cue.HAS_CHILDREN
        if block.numbered:
            yield Cue.NUMBERED
        if block.quoted and not block.callout:
            yield Cue.QUOTE
        if block.lead_in:
            yield Cue.AFTER_LEAD_IN
        if is_timed(block.heading):
            yield Cue.TIMED_HEADING
        if block.start - 1 in self.snapshot_ends:
            self.snapshot_ends.add(block.end)
            yield Cue.BESIDE_SNAPSHOT

    def _state(self, block: Block, passage: Passage, offset: int, cues: list[Cue], expires: date | None = None) -> None:
        start, end = offset + passage.first, offset + passage.last
        if self._touches_secret(start, end) or holds_secret(passage.text):
            self._refuse(Refused.SECRET, start, end)
            return
        if len(passage.text) > MAX_STATEMENT_CHARS:
            self._refuse(Refused.TOO_LONG, start, end)
            return
        body = self._without_expiry(passage.text, end)
        expires = _expiry(passage.text) or expires
        if is_placeholder(body):
            self._refuse(Refused.PLACEHOLDER, start, end, body)
            return
        text = _row_text(block, dated=body != passage.text) if block.kind is Kind.ROW else body
        if subject := reversal_of(block):
            text = f"{subject}: {text}"
        if text != body and holds_secret(text):
            self._refuse(Refused.SECRET, start, end)
            return
        if TIMESTAMP.match(body):
            cues = [*cues, Cue.STARTS_WITH_TIME]
        elif LABEL.match(body):
            cues = [*cues, Cue.LABELLED]
        titles = titles_of(block, later=Cue.LATER in cues)
        markdown = "" if self._touches_secret(block.start, block.end) else block.lines[0].strip()[:_EXCERPT_CHARS]
        voice = self.voices.get(block) or voice_within(block.text) or voice_within(body)
        self.statements.append(
            Statement(text, body, subject, start, end, tuple(cues), expires, titles, markdown, voice=voice)
        )

    def _without_expiry(self, text: str, line: int) -> str:
        found = EXPIRY.search(text)
        if not found:
            return text
        if _expiry(text) is None:
            message = "This expiry is not a date, so the entry does not expire. Write (expires YYYY-MM-DD)."
            self.remarks.append(Remark("bad_expiry", line, message))
            return text
        body = text[: found.start()].rstrip(" |")
        return body if is_sentence(body) else body + found[2]

    def _touches_secret(self, start: int, end: int) -> bool:
        return bool(self.secrets) and not self.secrets.isdisjoint(range(start, end + 1))

    def _refuse(self, reason: Refused, start: int, end: int, text: str = "") -> None:
        is_safe = not self._touches_secret(start, end) and not holds_secret(text)
        self.refusals.append(Refusal(reason, start, end, text[:_EXCERPT_CHARS] if is_safe else ""))


def _carries_item(title: str, item: str) -> bool:
    """Return whether the text after a heading's dash is a fact, and not a subtitle as in `Budget - second draft`."""
    return is_sentence(item) or size(item) > _TITLE_WORDS or (title.isalpha() and is_generic(title))


def _expiry(text: str) -> date | None:
    found = EXPIRY.search(text)
    day = found and _ISO_DAY.fullmatch(found[1].strip())
    try:
        return date(*map(int, day.groups())) if day else None
    except ValueError:
        return None


def _row_text(row: Block, *, dated: bool) -> str:
    cells = list(row.cells)
    if dated:
        cells[-1] = (cells[-1][0], EXPIRY.sub("", cells[-1][1]).rstrip())
    return "; ".join(f"{header[:_EXCERPT_CHARS]}: {value}" if header else value for header, value in cells if value)
