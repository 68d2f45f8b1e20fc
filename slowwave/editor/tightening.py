"""When a full file is put before the editor as a whole, to weigh its entries against each other and shorten them.

Each rewording costs tokens and may lose a detail, so this waits until the entries have grown by a good share.
"""

from collections.abc import Iterable

from slowwave.editor.desk import Desk
from slowwave.editor.limits import Usage
from slowwave.pipeline.memory_file import layout
from slowwave.results import ShownRoom
from slowwave.store.entries import Entry

_KEY = "editor_tightened_to"
_GROWTH = 0.15
"""The share of the file's room by which the entries must have grown since they were last tightened."""


def chars_needed(present: Iterable[Entry], newline: str = "\n") -> int:
    """Return the characters that the editor's entries and their headings would take."""
    own = [entry for entry in present if entry.section and not entry.suspended]
    lines = [*{layout.heading(entry.section) for entry in own}, *(f"- {entry.text}" for entry in own)]
    return sum(len(line + newline) for line in lines)


def is_due(desk: Desk, room: ShownRoom) -> bool:
    """Return whether the file is full and has grown enough. That is asked only on a day with new notes."""
    grown = chars_needed(desk.present.values()) - (desk.store.saved(_KEY) or 0)
    return 0 < room.chars < room.needed and grown >= _GROWTH * room.chars and Usage.today(desk.session).has_read


def note_size(desk: Desk, *, tightened: bool) -> None:
    """Save the size from which growth is counted: that after a tightening, or any smaller one since."""
    size = chars_needed(desk.present.values())
    if tightened or size < (desk.store.saved(_KEY) or 0):
        desk.store.save(_KEY, size)
