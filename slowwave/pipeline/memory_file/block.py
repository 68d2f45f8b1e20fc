"""Parses the entries of MEMORY.md, allowing for edits by people and formatters.

It goes line by line, because a Markdown parser would let a stray tag or fence swallow the entries below it.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import regex
from markdown_it import MarkdownIt

from slowwave.notes.language.topics import TOPICS
from slowwave.notes.placeholder import is_underlined_title
from slowwave.notes.secrets import holds_secret
from slowwave.pipeline.memory_file.document import fenced_lines
from slowwave.text import as_typed, one_line, printable

HEADINGS = [f"## {topic}" for topic in TOPICS]
STAMP = re.compile(r"\s*<!-- sw:[0-9a-f]{6} -->\s*")
"""The line with which slowwave ends a block. `stamps.py` explains it."""

_BULLET = re.compile(r"(\s*)(?:[-*+•]|\d+\\?[.)])\s+(?=\S)")
_SECTION = re.compile(r"## +(\S.*?)\s*")
_RULE = re.compile(r"\s*([-*_=])(?:\s*\1){2,}\s*")
_WRAP_IN_UNSPACED_TEXT = regex.compile(r"(?<=\p{EA=W}|\p{EA=F}) | (?=\p{EA=W}|\p{EA=F})")
_MOST_WRAPPED_LINES = 50
_MARKDOWN = MarkdownIt()


@dataclass(slots=True)
class Item:
    text: str
    lines: list[str]
    """The item's lines, exactly as they are in the file."""
    section: str = ""
    """The heading that it stands under, in a block that has sections."""

    @property
    def indent(self) -> int | None:
        """Return the indentation of the item's bullet, or None if it has no bullet."""
        return _indent(self.lines[0])


@dataclass(frozen=True, slots=True)
class Block:
    items: list[Item] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)
    """The lines that are not entries, such as a person's heading, comment or code. They are kept as they are."""

    @property
    def texts(self) -> list[str]:
        return [item.text for item in self.items]


@lru_cache(maxsize=4096)
def look(text: str) -> str:
    """Return a key for comparing entries that ignores escapes, emphasis style, quotes, wrapping and Unicode form."""
    text = as_typed(unicodedata.normalize("NFC", text))
    return _WRAP_IN_UNSPACED_TEXT.sub("", " ".join(_MARKDOWN.renderInline(text).split()))


def read_block(lines: Sequence[str], written: Collection[str] | None = None, sections: Collection[str] = ()) -> Block:
    """Parse lines into entries and other lines.

    For the managed block, pass the texts last `written` there; a nested item is then joined to the entry above it.
    If `sections` were written there, each `##` heading with an item under it is a section, and no foreign line.
    """
    known = {look(text) for text in written or ()}
    verbatim = _verbatim_lines(lines)
    block, current, index = Block(), None, 0
    section, unused = "", None
    while index < len(lines):
        line, taken, count = lines[index], 1, len(block.items)
        if STAMP.fullmatch(line):
            current = None
        elif index in verbatim or _RULE.fullmatch(line):
            block.foreign.append(line)
            current = None
        elif sections and (heading := _SECTION.fullmatch(line)) and not holds_secret(line):
            section, current, unused = one_line(heading[1]), None, None
            if section not in sections:  # It is the person's own line until an item follows it.
                unused = len(block.foreign)
                block.foreign.append(line)
        elif whole := _written_entry(lines, index, known):
            block.items.append(current := whole)
            taken = len(whole.lines)
        elif current and (joint := _joint(current, line, known, nesting=written is not None)):
            current.text = one_line(f"{current.text}{joint}{_without_bullet(line)}")
            current.lines.append(line)
        elif _bullet(line) or line.lstrip()[:1].isalnum():
            block.items.append(current := Item(one_line(_without_bullet(line)), [line]))
        else:
            if line.strip() and line.strip() not in HEADINGS:
                block.foreign.append(line)
            current = None
        if len(block.items) > count:
            block.items[-1].section = section
            if unused is not None:
                del block.foreign[unused]
                unused = None
        index += taken
    return block


def _bullet(line: str) -> re.Match[str] | None:
    """Match a list bullet, even behind terminal colour codes, or else the entry would count as deleted."""
    return _BULLET.match(printable(line))


def _indent(line: str) -> int | None:
    bullet = _bullet(line)
    return len(bullet[1].expandtabs(4)) if bullet else None


def _without_bullet(line: str) -> str:
    bullet = _bullet(line)
    return bullet.string[bullet.end() :] if bullet else line


def _verbatim_lines(lines: Sequence[str]) -> set[int]:
    """Return the indexes of the lines in code fences, closed HTML comments and underlined titles."""
    found = fenced_lines(lines)
    for index, line in enumerate(lines):
        if index not in found and line.lstrip().startswith("<!--"):
            closing = (other for other in range(index, len(lines)) if "-->" in STAMP.sub("", lines[other]))
            end = index if STAMP.fullmatch(line) else next(closing, index)
            found.update(range(index, end + 1))
    for index, (above, line, below) in enumerate(zip(["", *lines], lines, lines[1:], strict=False)):
        if not above.strip() and is_underlined_title(line, below):
            found.add(index)
    return found


def _written_entry(lines: Sequence[str], start: int, known: Collection[str]) -> Item | None:
    """Return the known entry that starts on this line, however it has been wrapped, or None if there is none."""
    if not known or not _bullet(lines[start]):
        return None
    text, found = "", None
    for end in range(start, min(start + _MOST_WRAPPED_LINES, len(lines))):
        if end > start and (not lines[end].strip() or lines[end].startswith("- ")):
            break
        text = one_line(f"{text} {lines[end]}" if text else _without_bullet(lines[end]))
        if look(text) in known:
            found = Item(text, list(lines[start : end + 1]))
    return found


def _joint(item: Item, line: str, known: Collection[str], *, nesting: bool) -> str | None:
    """Return the separator with which this line continues the item above, or None if it does not continue it."""
    unfinished = item.text[-1:].isalnum()
    if (indent := _indent(line)) is not None:
        is_nested = nesting and item.indent is not None and indent >= item.indent + 2
        return ("; " if unfinished else " ") if is_nested else None
    if item.indent is not None and line[:1].isspace() and line.strip():
        return " "
    runs_on = (unfinished or item.text.endswith(",")) and line[:1].islower()
    return " " if runs_on and look(item.text) not in known else None
