"""When the editor composes a full file anew from the stored entries, and what becomes of those that it leaves out.

Each rewording costs tokens and may lose a detail, so this waits until the entries have grown by a good share.
"""

from collections.abc import Iterable

from slowwave.editor.answer import Answer, Rate, Write
from slowwave.editor.desk import Desk
from slowwave.editor.limits import Usage
from slowwave.editor.round import Ticket
from slowwave.pipeline.memory_file import layout
from slowwave.results import ShownRoom
from slowwave.store import entries
from slowwave.store.entries import Entry

_KEY = "editor_tightened_to"
_GROWTH = 0.25
"""The share of the file's room by which the entries must have outgrown it, or grown since they were last tightened."""
_LEAST_FILL = 0.5
"""An answer that fills less of the room than this is no whole file, so what it leaves out means nothing."""
_LEFT_OUT = 3
"""The importance of an entry that a whole file leaves out, which is below that of any line in it."""
_NEVER_LEFT_OUT = 9
"""Who the owner is and their firm rules lose their rating only if an answer says so."""


def chars_needed(present: Iterable[Entry], newline: str = "\n") -> int:
    """Return the characters that the editor's entries and their headings would take."""
    own = [entry for entry in present if entry.section and not entry.suspended]
    lines = [*{layout.heading(entry.section) for entry in own}, *(f"- {entry.text}" for entry in own)]
    return sum(len(line + newline) for line in lines)


def is_due(desk: Desk, room: ShownRoom) -> bool:
    """Return whether the file is full and has grown enough. That is asked only on a day with new notes."""
    grown = chars_needed(desk.present.values()) - max(desk.store.saved(_KEY) or 0, room.chars)
    return 0 < _GROWTH * room.chars <= grown and Usage.today(desk.session).has_read


def lower_left_out(desk: Desk, ticket: Ticket, answer: Answer) -> None:
    """Lower the rating of the entries that a composed file leaves out. They stay stored, and take any spare room."""
    shown = {name: desk.present[id] for name, id in ticket.entries.items() if id in desk.present}
    actions = answer.actions.values()
    kept = {action.entry for action in actions if isinstance(action, Rate)} & shown.keys()
    written = [action for action in actions if isinstance(action, Write)]
    filled = sum(len(shown[name].text) for name in kept) + sum(len(write.text) for write in written)
    if filled < _LEAST_FILL * ticket.room:
        return
    named = kept.union(*(write.replaces for write in written))
    left_out = [entry for name, entry in shown.items() if name not in named and not desk.is_locked(entry)]
    lowered = [entry.id for entry in left_out if _LEFT_OUT < entry.importance < _NEVER_LEFT_OUT]
    entries.update(desk.store, lowered, importance=_LEFT_OUT)


def note_size(desk: Desk, *, tightened: bool) -> None:
    """Save the size from which growth is counted: that after a tightening, or any smaller one since."""
    size = chars_needed(desk.present.values())
    if tightened or size < (desk.store.saved(_KEY) or 0):
        desk.store.save(_KEY, size)
