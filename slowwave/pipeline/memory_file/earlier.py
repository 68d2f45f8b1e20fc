"""Saves the block as it was before each recent run, so that an undo can put it back byte for byte."""

from collections.abc import Sequence

from pydantic import BaseModel

from slowwave.pipeline.memory_file import stamps
from slowwave.pipeline.memory_file.document import MEMORY_MARKERS, Document, split_lines
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import digest

_KEY = "earlier_blocks"
_RUNS_KEPT = 7


class EarlierBlock(BaseModel):
    run_id: str
    entries: dict[str, str]
    lines: list[str | int]
    """The block's lines. Lines that are not entries may contain secrets, so only their index is stored."""
    had_file: bool
    separator: str | None
    """The line breaks added above the start marker if the file had no block, or None if it had one."""
    left: str
    """A hash of the block's lines as the run left them."""

    def is_untouched(self, document: Document) -> bool:
        return document.has_block and digest(*document.lines) == self.left

    def put_back(self, document: Document, foreign: Sequence[str]) -> str | None:
        """Return the file's current text with this earlier block put back, or None if there should be no file."""
        if self.separator is None:
            return document.content_with([foreign[line] if isinstance(line, int) else line for line in self.lines])
        *above, marker = split_lines(document.head)
        head = "".join(above) + marker.partition(MEMORY_MARKERS.start)[0]
        below = "".join(split_lines(document.tail)[1:])
        text = head + below if below else head.removesuffix(self.separator)
        return text if text or self.had_file else None


def remember_block(
    session: Session, document: Document, entries: dict[str, str], foreign: Sequence[str], left: Sequence[str]
) -> None:
    """Save the block before a run replaces it with the lines `left`. A run that writes twice keeps its first copy."""
    if session.run_id is None:
        return
    block = earlier_block(session.store, session.run_id)
    if block is None or not block.is_untouched(document):
        above = document.head.removesuffix(MEMORY_MARKERS.start + document.newline)
        bare = [line.lstrip() for line in foreign]
        block = EarlierBlock(
            run_id=session.run_id,
            entries=entries,
            lines=[_stored(line, foreign, bare) for line in document.lines],
            had_file=document.content is not None,
            separator=None if document.has_block else above.removeprefix(document.content or ""),
            left="",
        )
    others = [other for other in session.store.saved(_KEY) or [] if other["run_id"] != session.run_id]
    session.store.save(_KEY, [*others, block.model_copy(update={"left": digest(*left)})][-_RUNS_KEPT:])


def earlier_block(store: Store, run_id: str) -> EarlierBlock | None:
    found = (EarlierBlock.model_validate(block) for block in store.saved(_KEY) or [] if block["run_id"] == run_id)
    return next(found, None)


def discard_earlier_blocks(store: Store) -> None:
    store.save(_KEY, None)
    stamps.discard_earlier(store)


def _stored(line: str, foreign: Sequence[str], bare: Sequence[str]) -> str | int:
    if line in foreign:
        return foreign.index(line)
    return bare.index(line.lstrip()) if line.strip() and line.lstrip() in bare else line
