"""Parses a note's Markdown into a flat list of blocks, each linked to the heading and list item above it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from slowwave.notes.draft import MAX_INDENT_COLUMNS
from slowwave.notes.language.punctuation import COLON, STOP, ends_with
from slowwave.notes.markup import BOLD_LABEL, LABEL, TURN, plain, without_comments
from slowwave.notes.placeholder import is_underlined_title

# Indented code is detected below and not by the parser, so that a list indented by accident is still a list.
_PARSER = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": 2 * MAX_INDENT_COLUMNS})
    .enable("table")
    .disable(["code", "reference", "inline", "text_join"])
)
_BOLD_TITLE = re.compile(rf"\*\*(?=[^*]{{1,40}}\*)[^\s*]+(?: [^\s*]+){{0,2}}(?<![{STOP}{COLON}])\*\*")
BOLD_TITLE_LEVEL = 7
_CALLOUT = re.compile(r"\[![\w-]+\][+-]? *")


class Kind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()
    ROW = auto()
    CODE = auto()


@dataclass(slots=True, eq=False)
class Block:
    kind: Kind
    start: int
    """The number of the block's first line in the note."""
    lines: list[str]
    """The block's lines without list markers and quote marks. A table row is one line with all its cells."""
    heading: "Block | None" = None
    parent: "Block | None" = None
    """The list item that this block is nested in."""
    lead_in: "Block | None" = None
    """The paragraph, ending in a colon, that introduces this block's list or table."""
    opener: "Block | None" = None
    """The paragraph above this block's list or table, if it does not end in a colon."""
    level: int = 0
    numbered: bool = False
    quoted: bool = False
    callout: str = ""
    """The first line of the callout that this block is in, such as `[!warning] Deploys`."""
    children: list["Block"] = field(default_factory=list)
    cells: list[tuple[str, str]] = field(default_factory=list)
    """For a table row, each cell's column header and value."""
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = "" if self.kind is Kind.CODE else plain(" ".join(self.lines))

    @property
    def end(self) -> int:
        return self.start + len(self.lines) - 1


def parse_blocks(lines: Sequence[str]) -> list[Block]:
    walk = _Walk(lines)
    tokens = _PARSER.parse("\n".join(lines))
    for position, token in enumerate(tokens):
        walk.visit(token, tokens[position + 1 : position + 3])
    return walk.blocks


class _Walk:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.blocks: list[Block] = []
        self.heading: Block | None = None
        self.paragraph: Block | None = None
        self.items: list[Block] = []
        self.headers: list[str] = []
        self.quotes: list[str] = []
        """For each open block quote, its first line if it is a callout."""

    def visit(self, token: Token, following: list[Token]) -> None:
        start, end = token.map or (0, 0)
        match token.type:
            case "blockquote_open":
                opening = following[1].content.partition("\n")[0] if following[0].type == "paragraph_open" else ""
                self.quotes.append(opening if _CALLOUT.match(opening) else "")
            case "blockquote_close":
                self.quotes.pop()
            case "heading_open":
                self._heading(token, start, following[0].content.split("\n"))
            case "list_item_open":
                has_text = following[0].type == "paragraph_open" and following[0].map == following[1].map
                first = following[0].map[0] if has_text and following[0].map else start
                self._item(first, following[1].content.split("\n") if has_text else [""], bool(token.info))
            case "list_item_close":
                self.items.pop()
            case "paragraph_open" if not (self.items and self.items[-1].start == start + 1):
                self._paragraph(start, following[0].content.split("\n"))
            case "fence":
                self._add(Kind.CODE, start, list(self.lines[start:end]))
            case "table_open":
                self.headers = _cells(self.lines[start])
            case "tr_open" if following[0].type == "td_open":
                self._row(start)
            case "hr":
                self.paragraph = None

    def _add(self, kind: Kind, start: int, lines: list[str]) -> Block:
        parent = self.items[-1] if self.items else None
        block = Block(kind, start + 1, lines, self.heading, parent, quoted=bool(self.quotes))
        block.callout = self.quotes[-1] if self.quotes and all(self.quotes) else ""
        if parent:
            parent.children.append(block)
        if kind in (Kind.ITEM, Kind.ROW):
            if self.paragraph and ends_with(self.paragraph.text, COLON):
                block.lead_in = self.paragraph
            else:
                block.opener = self.paragraph
        elif not parent:
            self.paragraph = block if kind is Kind.PARAGRAPH else None
        self.blocks.append(block)
        return block

    def _heading(self, token: Token, start: int, lines: list[str]) -> None:
        if token.markup == "-" and (len(lines) > 1 or not is_underlined_title(lines[0], "---")):
            self._paragraph(start, lines)
            return
        self._title(start, lines, int(token.tag[1]))

    def _title(self, start: int, lines: list[str], level: int) -> None:
        block = self._add(Kind.HEADING, start, lines)
        block.level = level
        while block.heading and block.heading.level >= block.level:
            block.heading = block.heading.heading
        self.heading = block

    def _item(self, start: int, lines: list[str], numbered: bool) -> None:
        own, *others = _split_at_labels(without_comments(lines), is_form=False)
        item = self._add(Kind.ITEM, start, own)
        item.numbered = numbered
        self.items.append(item)
        if others:
            self._paragraph(start + len(own), lines[len(own) :])

    def _paragraph(self, start: int, lines: list[str]) -> None:
        if not self.items and self.lines[start].startswith(("    ", "\t")):
            self._add(Kind.CODE, start, lines)
            return
        if self.quotes and lines[0] == self.quotes[-1]:
            if title := _CALLOUT.sub("", lines[0], count=1):
                self._add(Kind.PARAGRAPH, start, [title])
            start, lines = start + 1, lines[1:]
        if lines and not self.items and _BOLD_TITLE.fullmatch(lines[0].strip()):
            self._title(start, lines[:1], BOLD_TITLE_LEVEL)
            start, lines = start + 1, lines[1:]
        is_form = all(LABEL.match(line.strip()) for line in lines[1:])
        for part in _split_at_labels(without_comments(lines), is_form=is_form) if lines else ():
            self._add(Kind.PARAGRAPH, start, part)
            start += len(part)

    def _row(self, index: int) -> None:
        if "|" not in self.lines[index]:
            self._paragraph(index, [self.lines[index]])
            return
        values = _cells(self.lines[index])
        headers = self.headers + [""] * len(values)
        cells = [(header, value) for header, value in zip(headers, values, strict=False) if value]
        self._add(Kind.ROW, index, [" | ".join(value for _, value in cells)]).cells = cells


def _split_at_labels(lines: list[str], *, is_form: bool) -> list[list[str]]:
    """Split a paragraph at `**Label:** value` lines and chat turns, which Markdown would run together."""
    parts = [[lines[0]]]
    for line in lines[1:]:
        if is_form or BOLD_LABEL.match(line.strip()) or TURN.match(line.strip()):
            parts.append([])
        parts[-1].append(line)
    return parts


def _cells(line: str) -> list[str]:
    row = line.lstrip("> \t").rstrip().removeprefix("|").removesuffix("|")
    return [plain(cell) for cell in escapedSplit(row)]
