"""A user's Markdown file with one block in it that slowwave manages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from slowwave.errors import InputError, UnfinishedMergeError
from slowwave.hosts import registry
from slowwave.notes.conflicts import find_conflicts


class Markers(NamedTuple):
    start: str
    end: str


MEMORY_MARKERS = Markers("<!-- slowwave:start -->", "<!-- slowwave:end -->")
REPORT_MARKERS = Markers("<!-- slowwave:report:start -->", "<!-- slowwave:report:end -->")


@dataclass(frozen=True, slots=True)
class Document:
    path: Path
    content: str | None
    """The file's whole text as it was read, or None if there was no file."""
    head: str
    """The text up to and including the start marker's line, which is added if the file had no block."""
    lines: tuple[str, ...]
    tail: str
    newline: str
    has_block: bool
    beside: Mapping[str, list[str]] = field(default_factory=dict)
    """The lines of the other files that the agent loads with this one, by file name."""

    def text_with(self, lines: Sequence[str]) -> str:
        return self.head + "".join(line + self.newline for line in lines) + self.tail

    def content_with(self, lines: Sequence[str]) -> str | None:
        """Return the file's text with these lines in its block. No block or file is created just to be empty."""
        return self.content if tuple(lines) == self.lines else self.text_with(lines)

    @property
    def own_lines(self) -> list[str]:
        """Return the lines outside the block."""
        return split_lines(self.head)[:-1] + split_lines(self.tail)[1:]

    @property
    def hand_written(self) -> list[str]:
        """Return the lines outside the block, and the lines of the other files that the agent loads."""
        return [*self.own_lines, *(line for lines in self.beside.values() for line in lines)]


def split_lines(text: str) -> list[str]:
    """Split text at Markdown's line breaks, which are fewer than those of `str.splitlines`, and keep the breaks."""
    return StringIO(text, newline="").readlines()


def without_block(text: str) -> list[str]:
    """Return the lines of a file that is only read, less any block in it. Broken markers do no harm here."""
    above, _, rest = text.partition(MEMORY_MARKERS.start)
    return split_lines(above + rest.partition(MEMORY_MARKERS.end)[2])


def parse_document(path: Path, content: str | None, markers: Markers = MEMORY_MARKERS) -> Document:
    text = content or ""
    lines = split_lines(text)
    _refuse_conflicts(path, lines)
    block = _find_block(path, lines, markers)
    registry.refuse_foreign_file(path, lines, has_block=block is not None)
    model = lines[block[0] if block else 0] if lines else ""  # In a file with mixed line ends, the block keeps its own.
    newline = model[len(model.rstrip("\r\n")) :] or "\n"
    if block is None:
        head = text + _separator(lines, newline) + markers.start + newline
        return Document(path, content, head, (), markers.end + newline, newline, has_block=False)
    start, end = block
    inner = tuple(line.rstrip("\r\n") for line in lines[start + 1 : end])
    return Document(path, content, "".join(lines[: start + 1]), inner, "".join(lines[end:]), newline, True)


def fenced_lines(lines: Sequence[str]) -> set[int]:
    """Return the indexes of the lines in closed code fences."""
    text = "\n".join(line.rstrip("\r\n") for line in lines)
    if "```" not in text and "~~~" not in text:
        return set()
    fenced: set[int] = set()
    for token in MarkdownIt().parse(text):
        if token.type == "fence" and token.map:
            first, end = token.map
            if end - first > 1 and lines[end - 1].strip().startswith(token.markup):
                fenced.update(range(first, end))
    return fenced


def _refuse_conflicts(path: Path, lines: list[str]) -> None:
    """Raise an error if the file has git conflict markers anywhere, so that it stays as git left it."""
    for first, *_ in find_conflicts(lines):
        if first not in fenced_lines(lines):
            raise UnfinishedMergeError(
                f"{path}, line {first + 1}: a git merge is unfinished here, so the file was left alone. "
                "Resolve the conflict, and remove its <<<<<<<, ======= and >>>>>>> lines. If it has two "
                "`<!-- sw:... -->` lines, keep both, so that the other side's changes are not taken for your edits."
            )


def _separator(lines: list[str], newline: str) -> str:
    if not lines or lines == ["\ufeff"]:
        return ""
    unfinished = not lines[-1].endswith(("\r", "\n"))
    return newline * (unfinished + bool(lines[-1].strip()))


def _find_block(path: Path, lines: list[str], markers: Markers) -> tuple[int, int] | None:
    """Return the line indexes of the two markers, or None. Each must be alone on its line, outside a code fence."""
    fenced = fenced_lines(lines)
    bare = [line.removeprefix("\ufeff").strip() for line in lines]
    found = [(index, line) for index, line in enumerate(bare) if line in markers and index not in fenced]
    remedy = f"Keep one {markers.start} line and one {markers.end} line below it; nothing was changed."
    for position, (index, marker) in enumerate(found):
        if position > 1 or marker != markers[position]:
            raise InputError(f"{path}, line {index + 1}: this {marker} is repeated or out of order. {remedy}")
    if len(found) == 1:
        raise InputError(f"{path}, line {found[0][0] + 1}: this {markers.start} is never closed. {remedy}")
    return (found[0][0], found[1][0]) if found else None
