"""The editor's choice of what the file holds: the entries that an answer keeps, and those that it leaves out."""

from slowwave.editor.answer import Answer, Keep, Write
from slowwave.editor.desk import Desk
from slowwave.editor.round import Ticket
from slowwave.pipeline.rank.entries import SPARE_IMPORTANCE
from slowwave.store import entries

_LEAST_FILL = 0.5
"""An answer that fills less of the file than this is no whole file, so what it leaves out means nothing."""
_NEVER_LEFT_OUT = 9
"""Who the owner is and their firm rules lose their rating only if an answer says so."""


def lower_left_out(desk: Desk, ticket: Ticket, answer: Answer) -> None:
    """If the answer is a whole file, lower the entries that it leaves out. They stay stored, and take spare room."""
    shown = {name: desk.present[id] for name, id in ticket.entries.items() if id in desk.present}
    kept = {name for action in answer.actions.values() if isinstance(action, Keep) for name in action.entries}
    written = [action for action in answer.actions.values() if isinstance(action, Write)]
    filled = sum(len(shown[name].text) for name in kept & shown.keys()) + sum(len(write.text) for write in written)
    if not kept or filled < _LEAST_FILL * ticket.room:
        return
    named = kept.union(*(write.replaces for write in written))
    left_out = [entry for name, entry in shown.items() if name not in named]
    open_ones = [entry for entry in left_out if not (desk.is_locked(entry) or desk.is_brought_back(entry))]
    lowered = [entry.id for entry in open_ones if SPARE_IMPORTANCE < entry.importance < _NEVER_LEFT_OUT]
    entries.update(desk.store, lowered, importance=SPARE_IMPORTANCE)
