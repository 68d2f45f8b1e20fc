"""An amount of space in the memory file, measured in characters, lines and bytes."""

from dataclasses import dataclass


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
