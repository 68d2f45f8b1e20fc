"""Separate what OpenClaw promoted into a file from what people wrote there."""

import re
from dataclasses import dataclass
from itertools import pairwise

from slowwave.pipeline.memory_file.document import MEMORY_MARKERS, fenced_lines, split_lines

_TITLE = re.compile(r"## (?:Promoted From Short-Term Memory|Consolidated Memory)( \(\d{4}-\d\d-\d\d\))")
_GROUP = re.compile(r"### (?:Global|Project: .+)")
_HEADING = re.compile(r"(#{1,6})\s")
_MARKER = re.compile(r"<!--\s*openclaw-memory-(?:promotion|lineage):(?:(?!-->).)*-->")
_ENTRY = re.compile(
    r"(?P<bullet>[-*+] )(?P<text>.*?) ?"
    r"(?:\\?\[score=[\d.]+ [^\]]*?source=(?P<scored>[^\]]+?):\d+-\d+\\?\]|Source: (?P<cited>\S+)#L\d+-L\d+)"
    r"(?:\s*<!-- (?:trigger|importance|project): (?:(?!-->).)*-->)*(?P<added>.*)"
)


@dataclass(frozen=True, slots=True)
class Promoted:
    text: str
    path: str
    """The path of the note that the entry came from."""
    line: int


@dataclass(frozen=True, slots=True)
class Split:
    entries: list[Promoted]
    rest: str
    """The file's text without the entries."""


def split_promoted(text: str) -> Split:
    """Take the promoted entries out of a text. One that a person has added to stays, without markers and scores."""
    body = text.removeprefix("\ufeff")
    lines = split_lines(body)
    bare = [line.rstrip() for line in lines]
    protected = _protected_lines(bare)
    sections = _sections(bare, protected)
    in_section = {index for section in sections for index in section}
    kept, entries = dict(enumerate(lines)), []
    is_marked = False
    for index, line in enumerate(bare):
        if index in protected:
            is_marked = False
        elif _MARKER.fullmatch(line):
            del kept[index]
            is_marked = True
        elif line:
            # OpenClaw puts a marker before each entry. A formatter may have dropped that comment, but not the score.
            if (entry := _ENTRY.fullmatch(line)) and (is_marked or (index in in_section and entry["scored"])):
                if entry["added"] or _is_continued(bare, index):
                    kept[index] = entry["bullet"] + entry["text"] + entry["added"] + lines[index][len(line) :]
                else:
                    del kept[index]
                    entries.append(Promoted(entry["text"], entry["scored"] or entry["cited"], index + 1))
            is_marked = False
    for section in sections:
        _drop_empty_headings(section, bare, kept)
    return Split(entries, text.removesuffix(body) + "".join(kept.values()))


def _protected_lines(lines: list[str]) -> set[int]:
    """Return the indexes of the lines that must not change: fenced code, and slowwave's own block."""
    protected, in_block = fenced_lines(lines), False
    for index, line in enumerate(lines):
        if index not in protected and (in_block or line.strip() == MEMORY_MARKERS.start):
            protected.add(index)
            in_block = line.strip() != MEMORY_MARKERS.end
    return protected


def _sections(lines: list[str], protected: set[int]) -> list[range]:
    starts = [
        index
        for index, line in enumerate(lines)
        if line.strip() == MEMORY_MARKERS.start or (index not in protected and line.startswith(("# ", "## ")))
    ]
    return [range(start, end) for start, end in pairwise([*starts, len(lines)]) if _TITLE.fullmatch(lines[start])]


def _is_continued(lines: list[str], index: int) -> bool:
    """Return whether indented text follows the line, and would lose its subject if the line went."""
    return index + 1 < len(lines) and lines[index + 1][:1].isspace()


def _drop_empty_headings(section: range, lines: list[str], kept: dict[int, str]) -> None:
    """Take out the headings and blank lines that now stand over nothing."""
    filled = [index for index in section[1:] if index in kept and lines[index]]
    for index, below in pairwise([*filled, section.stop]):
        if _GROUP.fullmatch(lines[index]) and (below == section.stop or _HEADING.match(lines[below])):
            filled.remove(index)
            del kept[index]
    needs_title = bool(filled) and not _HEADING.match(lines[filled[0]])
    if needs_title:  # Rename the section, or OpenClaw may delete the remaining text to make room.
        kept[section.start] = _TITLE.sub(r"## Notes\1", kept[section.start])
    else:
        del kept[section.start]
    for index in section[1:]:
        if not lines[index] and index - 1 not in kept:
            above = next((other for other in range(index - 1, -1, -1) if other in kept), None)
            if above is None or not lines[above]:
                del kept[index]
    if not filled and section.stop == len(lines):
        while kept and not kept[last := next(reversed(kept))].strip():
            del kept[last]
