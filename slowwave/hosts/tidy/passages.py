"""Split a Markdown file into passages, each of which can leave and come back without changing any other byte."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt

from slowwave.hosts.claude_code.topic_file import front_matter
from slowwave.pipeline.memory_file.document import MEMORY_MARKERS, Document, split_lines
from slowwave.text import digest

_MARKDOWN = MarkdownIt()
_LINK = re.compile(r"\]\(<?(?![a-zA-Z][\w+.-]*:)((?:[^()<>\n]|\([^()\n]*\))+?\.md(?:#[^)>\s]*)?)>?(?: \"[^\"]*\")?\)")
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s")
_LEAD_IN = re.compile(rf"(?!{_ITEM.pattern}).*(?:[:：]|\*\*)\s*")
_HEADING = re.compile(r"#{1,6}\s")


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    start: int
    text: str
    heading: str = ""
    """The heading above the passage, unless the passage starts with its own."""
    titles: tuple[str, ...] = ()
    """The titles of the sections that contain the passage, and of those that it contains."""

    @property
    def end(self) -> int:
        return self.start + len(split_lines(self.text))

    @property
    def links(self) -> list[str]:
        """The passage's links to local Markdown files."""
        return [unquote(link) for link in _LINK.findall(self.text)]


class Place(NamedTuple):
    line: int
    after: str
    """The id of the nearest line above that is not blank."""
    gap: int
    """The number of blank lines between that line and the passage."""


@dataclass(slots=True)
class _Section:
    start: int
    level: int = 0
    title: str = ""
    blocks: list[tuple[int, int]] = field(default_factory=list)


def passage_id(text: str, repeat: int = 0) -> str:
    return digest(text.strip(), str(repeat))[:12]


def _titles(sections: Sequence[_Section], start: int, end: int) -> tuple[str, ...]:
    around: list[_Section] = []
    for section in sections:
        if section.start <= start:
            around = [*(other for other in around if other.level < section.level), section]
        elif section.start < end:
            around.append(section)
    return tuple(section.title for section in around)


class Lines:
    """A file's lines, each with a line break. `content` restores the byte-order mark and the file's own ending."""

    def __init__(self, document: Document) -> None:
        content = document.content or ""
        text = content.removeprefix("\ufeff")
        self.newline = document.newline
        self._mark = content[: len(content) - len(text)]
        self._added = self.newline if text and not text.endswith(("\n", "\r")) else ""
        self.lines = split_lines(text + self._added)
        start = len(split_lines(document.head)) - 1
        self._block = (start, start + len(document.lines) + 2) if document.has_block else None

    @property
    def content(self) -> str:
        return self._mark + "".join(self.lines).removesuffix(self._added)

    def block(self) -> Passage | None:
        text = "".join(self.lines[slice(*self._block)]) if self._block else ""
        return Passage(passage_id(text), self._block[0], text) if self._block else None

    def passages(self, longest: int, *, is_index: bool) -> list[Passage]:
        """Split the text outside the block, before any edit. Long sections and lists of links are split into items."""
        first, last = len(split_lines(front_matter("".join(self.lines)))), len(self.lines)
        parts = [(first, self._block[0]), (self._block[1], last)] if self._block else [(first, last)]
        seen: Counter[str] = Counter()
        sections, found = [section for part in parts for section in self._sections(*part) if section.level], []
        for start, end, heading in chain.from_iterable(self._spans(*part, longest, is_index) for part in parts):
            text = "".join(self.lines[start:end])
            id = passage_id(text, seen[text.strip()])
            found.append(Passage(id, start, text, heading, _titles(sections, start, end)))
            seen[text.strip()] += 1
        return found

    def place_of(self, passage: Passage) -> Place:
        above = next((index for index in reversed(range(passage.start)) if self.lines[index].strip()), -1)
        return Place(passage.start, passage_id(self.lines[above] if above >= 0 else ""), passage.start - above - 1)

    def remove(self, passages: Collection[Passage]) -> None:
        gone = {index for passage in passages for index in range(passage.start, passage.end)}
        self.lines = [line for index, line in enumerate(self.lines) if index not in gone]

    def append(self, line: str) -> None:
        self.lines.append(line + self.newline)

    def discard(self, ids: Collection[str]) -> int:
        """Remove lines that `append` added, and return how many were still there."""
        count = len(self.lines)
        self.lines = [line for line in self.lines if passage_id(line) not in ids]
        return count - len(self.lines)

    def insert(self, text: str, place: Place, heading: str) -> None:
        """Put a passage back in its old place, or else under its heading, or else at the end; never in the block."""
        lines, outside = ["", *self.lines], self._outside_block()
        anchors = [at for at in outside if passage_id(lines[at]) == place.after and (lines[at].strip() or not at)]
        titles = [at for at in outside if _HEADING.match(lines[at]) and lines[at].strip("# \r\n") == heading]
        at = min(anchors or titles or [len(self.lines)], key=lambda at: abs(at + place.gap - place.line))
        for _ in range(place.gap):
            at += at < len(self.lines) and not self.lines[at].strip()
        if _HEADING.match(text):  # Lines that were added since must stay under their own heading.
            while at < len(self.lines) and at + 1 in outside and not _HEADING.match(self.lines[at]):
                at += 1
        self.lines[at:at] = split_lines(text)

    def _outside_block(self) -> Sequence[int]:
        """Return the numbers of the lines below which a passage may be inserted."""
        bare = [line.strip() for line in self.lines]
        start, end = (bare.index(marker) if set(MEMORY_MARKERS) <= set(bare) else 0 for marker in MEMORY_MARKERS)
        return [at for at in range(len(bare) + 1) if not start < at <= end]

    def _spans(self, first: int, last: int, longest: int, is_index: bool) -> Iterator[tuple[int, int, str]]:
        sections, taken = [*self._sections(first, last), _Section(last)], first
        for position, (section, following) in enumerate(pairwise(sections)):
            end = next(other.start for other in sections[position + 1 :] if other.level <= section.level)
            text, branch = ("".join(self.lines[section.start : stop]) for stop in (following.start, end))
            is_title = section.start == 0 or not section.level
            if section.start < taken:
                continue
            if is_index and _LINK.search(text) and len(section.blocks) > 1:
                yield from ((*self._with_gap(*block, last), section.title) for block in section.blocks)
            elif not is_title and end > following.start and not is_index and len(branch) <= longest // 2:
                yield section.start, (taken := end), ""
            elif len(text) > longest or not section.level:
                yield from (
                    (*self._with_gap(*span, last), section.title) for span in self._joined_blocks(section, longest)
                )
            elif section.blocks and (is_title or end > following.start):  # Its heading stays for the subsections.
                yield section.blocks[0][0], following.start, section.title
            elif section.blocks:
                yield section.start, end, ""

    def _joined_blocks(self, section: _Section, longest: int) -> list[tuple[int, int]]:
        """Return the section's blocks, joining a line that introduces a list with the list's items."""
        spans: list[tuple[int, int]] = []
        for start, end in section.blocks:
            is_led = spans and _LEAD_IN.fullmatch(self.lines[spans[-1][0]]) and _ITEM.match(self.lines[start])
            if is_led and sum(map(len, self.lines[spans[-1][0] : end])) <= longest:
                start = spans.pop()[0]
            spans.append((start, end))
        return spans

    def _sections(self, first: int, last: int) -> list[_Section]:
        sections = [_Section(first)]
        tokens = _MARKDOWN.parse("".join(self.lines[first:last]))
        for index, token in enumerate(tokens):
            if token.map is None or token.level != (token.type == "list_item_open") or "_list_" in token.type:
                continue
            start, end = (first + line for line in token.map)
            if token.type == "heading_open":
                sections.append(_Section(start, int(token.tag[1]), " ".join(tokens[index + 1].content.split())))
            elif token.type == "paragraph_open" and all(map(_LINK.search, self.lines[start:end])):
                sections[-1].blocks += pairwise(range(start, end + 1))
            elif token.type != "hr" and not token.content.lstrip().startswith("<!--"):
                sections[-1].blocks.append((start, end))
        return sections

    def _with_gap(self, start: int, end: int, last: int) -> tuple[int, int]:
        """Extend a range over the blank lines below it if one is above it, so that no double gap is left."""
        while end > start + 1 and not self.lines[end - 1].strip():
            end -= 1
        while start and not self.lines[start - 1].strip() and end < last and not self.lines[end].strip():
            end += 1
        return start, end
