"""Shows the memory file as the agent sees it, with the memory and the sources behind each entry."""

from collections.abc import Iterator, Sequence

from slowwave.dream import Dream
from slowwave.notes.secrets import secret_lines
from slowwave.owner.insight.excerpts import SourcedMemory, with_sources
from slowwave.owner.insight.unseen import unseen_changes
from slowwave.pipeline.memory_file.block import STAMP, Item, look
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.pipeline.memory_file.published import promoted_ids, written_entries, written_sections
from slowwave.results import Result
from slowwave.text import printable

_HIDDEN = "[a line that seems to hold a secret]"


class BlockLine(Result):
    text: str
    """The line as it stands in the file or, for an entry, its text after the bullet."""
    is_entry: bool = False
    memory: SourcedMemory | None = None
    """None for any other line, and for an entry that was edited by hand and has not been taken in yet."""
    is_unseen: bool = False
    """Whether the entry came in with a change that the owner has yet to review."""


class FileView(Result):
    """The file's lines, less slowwave's markers. A line that seems to hold a secret is hidden."""

    above: list[str]
    """The owner's own lines above the block."""
    block: list[BlockLine]
    below: list[str]


def file_view(dream: Dream) -> FileView:
    store, document = dream.store, dream.file.read()
    written, sections = written_entries(store), written_sections(store)
    found = with_sources(dream.session, dream.notebook, [id for id in promoted_ids(store) if id in written])
    by_text = {look(written[memory.id]): memory for memory in found}
    by_place = {(sections.get(memory.id, ""), look(written[memory.id])): memory for memory in found}
    unseen = {change.id for change in unseen_changes(store)[0]}
    shown, block = _without_secrets(document.lines), []
    for index, item in _lines_and_items(document.lines, dream.file.block(document).items):
        if item is None:
            block.append(BlockLine(text=shown[index]))
        else:
            memory = by_place.get((item.section, look(item.text))) or by_text.get(look(item.text))
            is_hidden = memory is None and _HIDDEN in shown[index : index + len(item.lines)]
            text, is_unseen = _HIDDEN if is_hidden else item.text, memory is not None and memory.id in unseen
            block.append(BlockLine(text=text, is_entry=True, memory=memory, is_unseen=is_unseen))
    above, below = split_lines(document.head)[:-1], split_lines(document.tail)[1:]
    return FileView(above=_own_text(above), block=block, below=_own_text(below))


def _lines_and_items(lines: Sequence[str], items: Sequence[Item]) -> Iterator[tuple[int, Item | None]]:
    """Yield the index at which each item starts, and that of each other line that says something."""
    coming, end = list(reversed(items)), 0
    for index, line in enumerate(lines):
        if index < end:
            continue
        if coming and list(lines[index : index + len(coming[-1].lines)]) == coming[-1].lines:
            end = index + len(coming[-1].lines)
            yield index, coming.pop()
        elif line.strip() and not STAMP.fullmatch(line):
            yield index, None


def _own_text(lines: Sequence[str]) -> list[str]:
    text = "\n".join(_without_secrets([line.rstrip() for line in lines])).strip("\n\ufeff")
    return text.split("\n") if text else []


def _without_secrets(lines: Sequence[str]) -> list[str]:
    hidden = set(secret_lines(lines))
    return [_HIDDEN if index in hidden else printable(line) for index, line in enumerate(lines)]
