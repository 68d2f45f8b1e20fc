"""Fills the available room with the memories that are worth most for their size, leaving out repeats."""

import heapq
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, fields
from typing import Literal

from slowwave.model.candidate import Candidate
from slowwave.model.room import Room
from slowwave.pipeline.promote.said import Said, sentences_of
from slowwave.pipeline.rank.score import Score

INCUMBENT_MARGIN = 1.3
"""A newcomer takes an entry's place only if it is worth this many times as much for its size."""

_MAX_ROUNDS = 10
_RIVALS_NAMED = 3


_UNITS = tuple(field.name for field in fields(Room))


@dataclass(frozen=True, slots=True)
class PassedOver:
    """Why an eligible memory was not chosen.

    | rule | observed | threshold |
    | `budget` | the room that it needs, in `unit` | the room that was left at its turn |
    | `already_said` | the share of it that is said | 1 |
    | `max_per_run` | its place among the newcomers | how many may enter |
    """

    rule: Literal["budget", "already_said", "max_per_run"]
    observed: float
    threshold: float
    beaten_by: tuple[str, ...] = ()
    """The entries chosen just ahead of it, or the one that says the same. Empty if hand-written text does."""
    unit: str = ""


@dataclass(frozen=True, slots=True)
class Selection:
    chosen: list[str]
    """The ids of the chosen memories, best first."""
    passed_over: dict[str, PassedOver]


@dataclass(frozen=True, slots=True)
class _Option:
    candidate: Candidate
    cost: Room
    worth: float
    """Its value for each character, line or byte, whichever of those is scarcest."""
    sentences: frozenset[str]


def choose(
    candidates: Sequence[Candidate],
    scores: Sequence[Score],
    *,
    room: Room,
    already_said: Sequence[str],
    max_new: int,
    cost: Callable[[Candidate], Room],
) -> Selection:
    """Fill the room with pinned memories, then with those that add the most value for their size."""
    costs = [cost(candidate) for candidate in candidates]
    unit = _scarcest_unit(costs, room)
    options = [
        _Option(candidate, size, score.value / max(getattr(size, unit), 1), sentences_of(candidate.text))
        for candidate, score, size in zip(candidates, scores, costs, strict=True)
    ]
    incumbents = {candidate.id for candidate in candidates if candidate.promoted}
    wanted = _settle(options, incumbents, room, already_said)
    newcomers = [memory_id for memory_id in wanted.chosen if memory_id not in incumbents]
    if len(newcomers) <= max_new:
        return wanted

    # Choose again without those that must wait, so that no entry leaves to make room that stays empty.
    admitted = incumbents.union(newcomers[:max_new])
    tonight = _settle([option for option in options if option.candidate.id in admitted], incumbents, room, already_said)
    reasons = {key: reason for key, reason in wanted.passed_over.items() if key not in admitted}
    for place, memory_id in enumerate(newcomers[max_new:], max_new + 1):
        reasons[memory_id] = PassedOver("max_per_run", place, max_new, _last(newcomers[:max_new]))
    return Selection(tonight.chosen, reasons | tonight.passed_over)


def _scarcest_unit(costs: Sequence[Room], room: Room) -> str:
    wanted = sum(costs, Room(0, 0, 0))
    return max(_UNITS, key=lambda unit: getattr(wanted, unit) / max(getattr(room, unit), 1))


def _settle(options: Sequence[_Option], incumbents: Set[str], room: Room, by_hand: Sequence[str]) -> Selection:
    """Repeat the choice until it is stable, so that a night without news leaves the file as it is."""
    for _ in range(_MAX_ROUNDS):
        selection = _fill(options, incumbents, room, by_hand)
        if set(selection.chosen) == incumbents:
            break
        incumbents = set(selection.chosen)
    return selection


def _fill(options: Sequence[_Option], incumbents: Set[str], room: Room, by_hand: Sequence[str]) -> Selection:
    def priority(index: int, share_said: float) -> tuple[bool, float, str, str, int, float]:
        candidate = options[index].candidate
        margin = INCUMBENT_MARGIN if candidate.id in incumbents else 1.0
        worth = options[index].worth * margin * (1 - share_said)
        return not candidate.pinned, -worth, candidate.text, candidate.id, index, share_said

    said = Said(by_hand)
    by_id = {option.candidate.id: option for option in options}
    selection = Selection([], {})
    queue = sorted(priority(index, 0.0) for index in range(len(options)))
    while queue:
        *_, memory_id, index, share_before = heapq.heappop(queue)
        option = options[index]
        share, speaker = said.share(option.sentences)
        text, pinned, fits = option.candidate.text, option.candidate.pinned, option.cost.fits_in(room)
        if share < 1 and fits and not pinned and (speakers := said.repeated_by(text)):
            share, speaker = 1, speakers[0]
        # A pin is obeyed even if another memory says the same, but never doubles a hand-written sentence.
        if share == 1 and not (pinned and speaker):
            selection.passed_over[memory_id] = _said_by(speaker)
        elif share > share_before:
            heapq.heappush(queue, priority(index, share))
        elif fits:
            # Short lines have their turn first, and give way to one that says the same and more.
            for lesser in said.repeated_in(text):
                if not by_id[lesser].candidate.pinned:
                    said.remove(lesser)
                    selection.chosen.remove(lesser)
                    selection.passed_over[lesser] = _said_by(memory_id)
                    room += by_id[lesser].cost
            selection.chosen.append(memory_id)
            said.add(text, memory_id)
            room -= option.cost
        else:
            selection.passed_over[memory_id] = over_budget(option.cost, room, selection.chosen)
    return selection


def _said_by(speaker: str | None) -> PassedOver:
    return PassedOver("already_said", 1, 1, (speaker,) if speaker else ())


def over_budget(cost: Room, room: Room, chosen: Sequence[str]) -> PassedOver:
    unit = next(unit for unit in _UNITS if getattr(cost, unit) > getattr(room, unit))
    return PassedOver("budget", getattr(cost, unit), max(getattr(room, unit), 0), _last(chosen), unit)


def _last(ids: Sequence[str]) -> tuple[str, ...]:
    return tuple(ids[-_RIVALS_NAMED:])
