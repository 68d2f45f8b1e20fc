"""Which memories earn their room in MEMORY.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from slowwave.ranking.candidate import Candidate
from slowwave.ranking.score import Score


@dataclass(frozen=True, slots=True)
class Room:
    chars: int
    lines: int
    bytes: int

    def __add__(self, other: "Room") -> "Room":
        return Room(self.chars + other.chars, self.lines + other.lines, self.bytes + other.bytes)

    def __sub__(self, other: "Room") -> "Room":
        return Room(self.chars - other.chars, self.lines - other.lines, self.bytes - other.bytes)

    def fits_in(self, other: "Room") -> bool:
        return self.chars <= other.chars and self.lines <= other.lines and self.bytes <= other.bytes


@dataclass(frozen=True, slots=True)
class PassedOver:
    rule: Literal["budget", "already_said", "max_per_run"]
    observed: float
    threshold: float
    beaten_by: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Selection:
    chosen: list[str]
    passed_over: dict[str, PassedOver]


def choose(
    candidates: Sequence[Candidate],
    scores: Sequence[Score],
    *,
    room: Room,
    already_said: Sequence[str],
    max_new: int,
    cost: Callable[[Candidate], Room],
) -> Selection:
    worth = {
        c.id: s.value / cost(c).chars * (1.25 if c.promoted else 1)
        for c, s in zip(candidates, scores, strict=True)
    }
    selection = Selection([], {})
    new = 0
    for candidate in sorted(candidates, key=lambda c: (not c.pinned, -worth[c.id], c.text)):
        if candidate.text in already_said:
            selection.passed_over[candidate.id] = PassedOver("already_said", 1, 1)
        elif not cost(candidate).fits_in(room):
            selection.passed_over[candidate.id] = PassedOver(
                "budget", cost(candidate).chars, room.chars, tuple(selection.chosen[-3:])
            )
        elif not candidate.promoted and new >= max_new:
            selection.passed_over[candidate.id] = PassedOver("max_per_run", new + 1, max_new)
        else:
            selection.chosen.append(candidate.id)
            room -= cost(candidate)
            new += not candidate.promoted
    return selection
