"""Choose which passages leave a file, and which new lines enter it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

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
class Rating:
    passage: Passage
    kind: Kind
    """Why the passage might leave. The exception is "unlisted", which is a new line for the index."""
    detail: str
    """More about the reason. It is stored, so it must not quote the passage."""
    score: float = 0
    is_faulty: bool = False
    """If true, the passage leaves even if there is room."""
    holds_rule: bool = False
    """An agent never searches for a rule before breaking it. So rules move last, only to fit, and only if approved."""

    @property
    def reason(self) -> str:
        return f"{self.kind}: {self.detail}"

    @property
    def size(self) -> Room:
        return size_of(self.passage.text)


class Selection(NamedTuple):
    leaving: Sequence[Rating] = ()
    entering: Sequence[Rating] = ()


def select(ratings: Sequence[Rating], used: Room, pointer: Room, limit: Room, goal: Room) -> Selection:
    """Choose the changes. A file over its `limit` is cut down to the `goal`, which leaves room for new lines.

    `pointer` is the size of the line that would be added to link to the moved passages.
    """
    new = [each for each in ratings if each.kind == "unlisted"]
    out = [each for each in ratings if each.is_faulty]
    used = sum((each.size for each in new), used) - sum((each.size for each in out), Room(0, 0, 0))
    if not (used + pointer if out else used).fits_in(limit):
        used += pointer
        # Among equal scores the later passage goes first, as the host would have cut it off.
        for each in sorted(ratings, key=lambda each: (each.holds_rule, each.score, -each.passage.start)):
            if not (each.is_faulty or used.fits_in(limit if each.holds_rule else goal)):
                out.append(each)
                used -= each.size
        for each in reversed(out.copy()):  # A large passage may have made room for smaller ones to stay.
            room = limit if each.holds_rule or each.kind == "unlisted" else goal
            if not each.is_faulty and (used + each.size).fits_in(room):
                out.remove(each)
                used += each.size
    leaving = sorted((each for each in out if each.kind != "unlisted"), key=lambda each: each.passage.start)
    return Selection(leaving, sorted((each for each in new if each not in out), key=lambda each: -each.score))
