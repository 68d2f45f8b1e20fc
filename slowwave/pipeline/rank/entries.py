"""What each of the editor's entries is worth, and which of them fit. These rules read no store and no clock."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

from slowwave.model.room import Room
from slowwave.notes.language.orders import is_order
from slowwave.pipeline.rank.score import Score

INCUMBENT_MARGIN = 1.15
"""A newcomer takes an entry's place only if it is worth this many times as much."""
SPARE_IMPORTANCE = 3
"""An entry that is rated no higher gets only spare room, until a search has found it."""

_PER_POINT_OF_IMPORTANCE = 0.35
_USUAL_IMPORTANCE = 5
_PERSON_OR_RULE = 0.5
_RECURRENCE = 0.25
_RECALLS = 0.4
_AGE = 0.3
_AGE_HALF_LIFE_DAYS = 90
_FIRST_KINDS = ("person", "rule")
_LEAST_IMPORTANCE_TO_GO_FIRST = 7
_WEIGHT_OF_LENGTH = 0.4
"""A longer entry usually says more, so its length counts against it less than in proportion."""
_MAX_ROUNDS = 10


@dataclass(frozen=True, slots=True)
class Contender:
    id: str
    section: str
    text: str
    cost: Room
    """The room of its own line, without its section's heading."""
    kind: str | None = None
    importance: int = _USUAL_IMPORTANCE
    days_cited: int = 1
    recall_days: int = 0
    idle_days: int = 0
    """The days from when it was last cited or recalled until any entry last was."""
    is_owners: bool = False
    """The owner has pinned, kept or reworded it."""
    is_left_out: bool = False
    in_file: bool = False


def score(entry: Contender) -> Score:
    """Return an entry's worth as a sum of named parts. A part of 0.7 doubles it."""
    return Score(
        {
            "importance": _PER_POINT_OF_IMPORTANCE * (entry.importance - _USUAL_IMPORTANCE),
            "standing": _PERSON_OR_RULE * (entry.kind in _FIRST_KINDS),
            "spread": _RECURRENCE * math.log(max(entry.days_cited, 1)),
            "frequency": _RECALLS * math.log1p(entry.recall_days),
            "recency": _AGE * 0.5 ** (entry.idle_days / _AGE_HALF_LIFE_DAYS),
        }
    )


def tier(entry: Contender) -> int:
    """Return 0 for the owner's lines, 1 for who people are and standing rules, 2 for the rest, and 3 for spare ones."""
    if entry.is_owners:
        return 0
    if entry.is_left_out or (entry.importance <= SPARE_IMPORTANCE and not entry.recall_days):
        return 3
    return 1 if goes_first(entry.kind, entry.importance, entry.text) else 2


def goes_first(kind: str | None, importance: int, text: str) -> bool:
    """Return whether an entry says who someone is, or gives a standing rule."""
    if kind is None:
        return is_order(text) and importance >= _USUAL_IMPORTANCE
    # A minor rule only scores higher. Over the months, such rules would otherwise crowd out the main projects.
    return kind in _FIRST_KINDS and importance >= _LEAST_IMPORTANCE_TO_GO_FIRST


def choose(entries: Sequence[Contender], room: Room, heading_cost: Callable[[str], Room]) -> list[str]:
    """Return the ids of the entries that fill the room, best first.

    The choice is repeated until it would choose itself again, so that a night without news changes nothing.
    """
    incumbents = {entry.id for entry in entries if entry.in_file}
    for _ in range(_MAX_ROUNDS):
        chosen = _fill(entries, incumbents, room, heading_cost)
        if set(chosen) == incumbents:
            break
        incumbents = set(chosen)
    return chosen


def _fill(
    entries: Sequence[Contender], incumbents: Set[str], room: Room, heading_cost: Callable[[str], Room]
) -> list[str]:
    """Take the entry with the most worth for its room, again and again. A section's first pays for the heading."""
    values = {e.id: score(e).value * (INCUMBENT_MARGIN if e.id in incumbents else 1) for e in entries}
    tiers = {entry.id: tier(entry) for entry in entries}
    headings = {entry.section: heading_cost(entry.section) for entry in entries}

    def cost(entry: Contender) -> Room:
        return entry.cost + headings[entry.section]

    chosen, waiting = [], list(entries)
    while waiting := [entry for entry in waiting if cost(entry).fits_in(room)]:
        best = min(
            waiting, key=lambda entry: (tiers[entry.id], -values[entry.id] / cost(entry).chars ** _WEIGHT_OF_LENGTH)
        )
        room -= cost(best)
        headings[best.section] = Room(0, 0, 0)
        chosen.append(best.id)
        waiting.remove(best)
    return chosen
