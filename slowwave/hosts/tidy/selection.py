"""Which passages leave a file, and which new lines enter it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from slowwave.hosts.tidy.passages import Passage
from slowwave.model.room import Room
from slowwave.pipeline.memory_file.layout import size_of

Kind = Literal[
    "dead link",
    "duplicate",
    "contradicted",
    "old block",
    "repeated",
    "stale",
    "rarely needed",
    "standing rule",
    "unlisted",
]

LAST_RESORT = "nothing else makes enough room"


@dataclass(frozen=True, slots=True)
class Appraisal:
    passage: Passage
    kind: Kind
    """What speaks against it. An unlisted one is a line that the index lacks."""
    detail: str
    """It quotes no text, as it is stored."""
    worth: float = 0
    is_faulty: bool = False
    """It leaves even if there is room."""
    holds_rule: bool = False
    """Nobody searches for one before breaking it. So it goes last, never for spare room, and only if the owner says."""

    @property
    def reason(self) -> str:
        return f"{self.kind}: {self.detail}"

    @property
    def size(self) -> Room:
        return size_of(self.passage.text)


@dataclass(slots=True)
class Selection:
    leaving: list[Appraisal] = field(default_factory=list)
    entering: list[Appraisal] = field(default_factory=list)


def select(appraisals: Sequence[Appraisal], used: Room, pointer: Room, limit: Room, goal: Room) -> Selection:
    """A file over its `limit` is brought down to the `goal`, so that the next day's lines have room too.

    The `pointer` is what the line that leads to the moved passages would add.
    """
    new = [each for each in appraisals if each.kind == "unlisted"]
    out = [each for each in appraisals if each.is_faulty]
    used = sum((each.size for each in new), used) - sum((each.size for each in out), Room(0, 0, 0))
    if not (used + pointer if out else used).fits_in(limit):
        used += pointer
        # Of equals, the later one goes: the host would have cut that off.
        for each in sorted(appraisals, key=lambda each: (each.holds_rule, each.worth, -each.passage.start)):
            if not (each.is_faulty or used.fits_in(limit if each.holds_rule else goal)):
                out.append(each)
                used -= each.size
        for each in reversed(out.copy()):  # a large one may have made room for smaller ones
            if not each.is_faulty and (used + each.size).fits_in(
                limit if each.holds_rule or each.kind == "unlisted" else goal
            ):
                out.remove(each)
                used += each.size
    leaving = sorted((each for each in out if each.kind != "unlisted"), key=lambda each: each.passage.start)
    return Selection(leaving, sorted((each for each in new if each not in out), key=lambda each: -each.worth))
