"""Repairs a note's sloppy Markdown before parsing, keeping every line's number.

In strict CommonMark, one unclosed fence or comment hides the rest of a note. Here such a range gets a likely end, and
whatever is skipped becomes blank lines.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import chain

from slowwave.hosts.registry import ENTRY_MARKER
from slowwave.model.statement import Refusal, Refused, Remark
from slowwave.notes.asides import asides, is_template
from slowwave.notes.conflicts import find_conflicts
from slowwave.notes.generated import MARKER, generated_spans
from slowwave.notes.language.punctuation import COLON, STOP, ends_with
from slowwave.text import printable

MAX_LINE_CHARS = 100_000
MAX_INDENT_COLUMNS = 80
"""The widest that a line's indentation, quote marks and list markers may be, which limits nesting."""
MAX_MARKERS = 10
"""The most quote marks and list markers that may start one line."""

_LINE_BREAK = re.compile(r"\r\n?|\n")
_ODD_SPACE = re.compile(r"[\v\f\x1c-\x1f\x85\u2028\u2029]")
_OTHER_BULLET = re.compile(r"^([ \t>]*+)(?:[•◦▪▫‣●○■⁃・][ \t]*|[·–—][ \t]+|[-*+][\xa0\u3000])")
_OTHER_NUMBER = re.compile(r"^([ \t]*+\d{1,2})[、\uff0e\uff09](?!\d) ?")
_NESTING = re.compile(r"(?:[\s>]|(?:[-*+]|\d{1,9}[.)])(?=\s))*+")
_FENCE = re.compile(r"[\s>]*+(?:(?:[-*+]|\d+[.)])\s+)?(?P<fence>`{3,}+(?!.*`)|~{3,}+(?!.*~))\s*(?P<info>.*)")
_YAML = re.compile(r"[\w\"' -]+:(?:\s|$)|\w+ = ")
_HEADING = re.compile(r"#{1,6}\s+\S")
_WRITING = re.compile(rf"##+ \S|[-*+] \S|[^\W\d_][^={{}}]*[{STOP}]$")
_LONGEST_FENCE = 8


@dataclass(slots=True)
class Draft:
    """A note's lines while they are prepared for the parser, with the refusals and warnings so far."""

    original: list[str]
    lines: list[str]
    refusals: list[Refusal] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    fenced: set[int] = field(default_factory=set)
    """The indexes of the lines in closed code fences."""

    def blank(self, start: int, end: int) -> None:
        self.lines[start:end] = [""] * (end - start)

    def refuse(self, reason: Refused, start: int, end: int) -> None:
        self.refusals.append(Refusal(reason, start + 1, end, ""))
        self.blank(start, end)

    def remark(self, code: str, index: int, message: str) -> None:
        self.remarks.append(Remark(code, index + 1, message))

    def refuse_line(self, code: str, index: int, message: str) -> None:
        self.refuse(Refused.TOO_LONG, index, index + 1)
        self.remark(code, index, message)


def prepare_note(text: str) -> Draft:
    text = unicodedata.normalize("NFC", text)
    lines = [printable(_ODD_SPACE.sub(" ", line)).lstrip("\ufeff") for line in _LINE_BREAK.split(text)]
    draft = Draft(lines, list(lines))
    conflicts = find_conflicts(lines)
    for index in chain.from_iterable(conflicts):
        draft.blank(index, index + 1)
    _blank_front_matter(draft)
    for index, line in enumerate(draft.lines):
        _prepare_line(draft, index, line)
    markers = _close_open_ranges(draft)
    for first, *_ in conflicts:
        if first not in draft.fenced:  # Inside a code fence it is only an example.
            message = "A git merge is unfinished here. Until you resolve it, neither side adds a memory."
            draft.remark("unfinished_merge", first, message)
    for (start, end), lost in list(generated_spans(draft.lines, markers)):
        if lost:
            message = f"This generated block has no end marker; it was taken to end at line {end}. Add one."
            draft.remark("lost_end_marker", start, message)
        draft.refuse(Refused.GENERATED, start, end)
        # The block's own title must not become the subject of what the user writes below it.
        if start and _HEADING.match(draft.lines[start - 1]):
            draft.lines[start - 1] = draft.lines[start - 1].split()[0]
    _blank_asides(draft)
    return draft


def _blank_asides(draft: Draft) -> None:
    """Remove what Obsidian's reading view hides, a host's reminders and unfilled templates. Code is left alone."""
    text = "\n".join("" if index in draft.fenced else line for index, line in enumerate(draft.lines))
    kept, position, start = [], 0, 0
    for found in asides(text):
        start += text.count("\n", position, found.start())
        breaks = found[0].count("\n")
        if found["reminder"]:
            draft.refusals.append(Refusal(Refused.GENERATED, start + 1, start + breaks + 1, ""))
        elif found["unclosed"]:
            draft.remark("unclosed_comment", start, "This comment is never closed; its paragraph was skipped.")
        kept += [text[position : found.start()], "\n" * breaks]
        position, start = found.end(), start + breaks
    for index, line in enumerate("".join([*kept, text[position:]]).split("\n")):
        if is_template(line):
            draft.refuse(Refused.PLACEHOLDER, index, index + 1)
            draft.lines[index] = line.split()[0] if _HEADING.match(line) else ""
        elif index not in draft.fenced:
            draft.lines[index] = line


def _blank_front_matter(draft: Draft) -> None:
    lines = draft.lines
    if len(lines) > 2 and lines[0].rstrip() in ("---", "+++") and _YAML.match(lines[1]):
        for index in range(2, len(lines)):
            if lines[index].rstrip() in (lines[0].rstrip(), "..."):
                draft.blank(0, index + 1)
                return
            if not lines[index - 1].strip() and not _YAML.match(lines[index]) and lines[index].strip():
                return


def _prepare_line(draft: Draft, index: int, line: str) -> None:
    if len(line) > MAX_LINE_CHARS:
        draft.refuse_line("line_too_long", index, f"This line is over {MAX_LINE_CHARS:,} characters. Split it.")
        return
    line = _OTHER_NUMBER.sub(r"\1. ", _OTHER_BULLET.sub(r"\1- ", line))
    content = _NESTING.sub("", line, count=1)
    nesting = line.removesuffix(content)
    markers = len(nesting.replace(">", " > ").split())
    if markers <= MAX_MARKERS and len(nesting.expandtabs(4)) <= MAX_INDENT_COLUMNS:
        draft.lines[index] = line
    elif any(map(str.isalnum, content)):
        message = f"This line is past {MAX_INDENT_COLUMNS} columns or {MAX_MARKERS} markers deep. Flatten it."
        draft.refuse_line("nested_too_deep", index, message)
    else:
        draft.blank(index, index + 1)


def _close_open_ranges(draft: Draft) -> list[int]:
    """Blank out comments and unclosed code fences. Returns the indexes of the lines that mark generated blocks."""
    lines = draft.lines
    markers: list[int] = []
    never_closed: set[str] = set()
    index = 0
    while index < len(lines):
        line, end = lines[index], index + 1
        if MARKER.fullmatch(line):
            markers.append(index)
        elif opening := _FENCE.match(line):
            if closing := _fence_end(lines, index, opening, never_closed):
                end = closing
                draft.fenced.update(range(index, end))
            else:
                end = _likely_fence_end(lines, index)
                message = f"This code fence is never closed; it was taken to end at line {end}. Close it."
                draft.remark("unclosed_fence", index, message)
                draft.refuse(Refused.CODE, index, end)
        elif line.lstrip().startswith("<!--") and not ENTRY_MARKER.match(line):
            end = _blank_comment(draft, index)
        index = end
    return markers


def _fence_end(lines: list[str], start: int, opening: re.Match[str], never_closed: set[str]) -> int | None:
    fence = opening["fence"][:_LONGEST_FENCE]
    if fence in never_closed:
        return None
    for index in range(start + 1, len(lines)):
        if fence in lines[index] and (other := _FENCE.match(lines[index])) and fence in other["fence"]:
            return None if other["info"] or _opens_next_block(lines, start, index) else index + 1
    never_closed.add(fence)
    return None


def _opens_next_block(lines: list[str], start: int, index: int) -> bool:
    """Return whether the bare fence at `index` looks like the opening of a later code block, not a closing one."""
    above, below = lines[index - 1].strip(), "".join(lines[index + 1 : index + 2]).strip()
    return (
        bool(below)
        and (not above or ends_with(above, COLON))
        and any(line.startswith("## ") for line in lines[start:index])
    )


def _likely_fence_end(lines: list[str], start: int) -> int:
    """Guess where an unclosed code block ends: at the first gap that a heading, a list or a sentence follows."""
    end = start + 1
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if MARKER.fullmatch(line) or _FENCE.match(line) or line.startswith("## "):
            break
        if index > end and _WRITING.match(line.rstrip()):
            break
        if line.strip():
            end = index + 1
    return end


def _blank_comment(draft: Draft, start: int) -> int:
    lines = draft.lines
    for index in range(start, len(lines)):
        if index > start and "<!--" in lines[index]:
            break
        _, closed, rest = lines[index].partition("-->")
        if closed:
            draft.blank(start, index)
            lines[index] = rest.lstrip()
            return index + 1
    draft.remark("unclosed_comment", start, "This comment is never closed; only its first line was skipped.")
    draft.blank(start, start + 1)
    return start + 1
