"""The editor's choice of what the file holds: the entries that an answer keeps, and those that it leaves out."""

from collections.abc import Sequence

from slowwave.editor.answer import Answer, Keep, Write
from slowwave.editor.desk import Desk
from slowwave.editor.round import Ticket
from slowwave.model.line import Line
from slowwave.pipeline.rank.entries import SPARE_IMPORTANCE, goes_first
from slowwave.store import entries, left_out
from slowwave.store.entries import DEFAULT_IMPORTANCE, Entry
from slowwave.store.left_out import LeftOut

_LEAST_FILL = 0.5
"""An answer that fills less of the file than this is no whole file, so what it leaves out means nothing."""
_NEVER_LEFT_OUT = 9


def keep(desk: Desk, ticket: Ticket, action: Keep) -> None:
    """Let the kept entries compete for the file again. A rating only rises, or a note could talk a rule down."""
    named = (desk.present.get(ticket.entries.get(name, "")) for name in action.entries)
    kept = [entry for entry in named if entry and not desk.is_locked(entry)]
    left_out.take_back(desk.store, [entry.id for entry in kept])
    for entry in kept:
        usual = DEFAULT_IMPORTANCE if entry.importance <= SPARE_IMPORTANCE else entry.importance
        if (wanted := action.importance or usual) > entry.importance:
            entries.update(desk.store, [entry.id], importance=wanted)


def note_left_out(desk: Desk, ticket: Ticket, answer: Answer, page: Sequence[Line]) -> None:
    """Enter in the round what the answer leaves out, and how much must pass the checks for that to count."""
    shown = {name: desk.present[id] for name, id in ticket.entries.items() if id in desk.present}
    actions = answer.actions.values()
    kept = {name for action in actions if isinstance(action, Keep) for name in action.entries} & shown.keys()
    named = kept.union(*(action.replaces for action in actions if isinstance(action, Write)))
    has_a_say = kept and any(not (line.voice or line.is_heading) for line in page)
    omitted = [entry for name, entry in shown.items() if has_a_say and name not in named]
    desk.round.left_out = [entry.id for entry in omitted if _may_be_left_out(desk, entry)]
    desk.round.chars_to_fill = round(_LEAST_FILL * ticket.room) - sum(len(shown[name].text) for name in kept)


def carry_out(desk: Desk) -> None:
    """Once the answer's entries are checked, and if it was a whole file, give what it left out only spare room."""
    round = desk.round
    if round.left_out and round.chars_to_fill <= 0:
        earlier = left_out.load(desk.store)
        still_out = {id: earlier[id] for id, entry in desk.stored.items() if entry.is_left_out}
        now = dict.fromkeys(round.left_out, LeftOut(desk.session.today, desk.session.run_id))
        left_out.save(desk.store, now | still_out)
    round.left_out, round.chars_to_fill = [], 0


def _may_be_left_out(desk: Desk, entry: Entry) -> bool:
    """Who people are and standing rules leave only when they are replaced or retired, for which a line must speak."""
    stays = entry.importance >= _NEVER_LEFT_OUT or goes_first(entry.kind, entry.importance, entry.text)
    return not (stays or desk.is_locked(entry) or desk.is_brought_back(entry))
