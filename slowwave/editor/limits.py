"""What the editor may use in one day: tokens, and a share of the file."""

from datetime import date
from typing import NamedTuple

from pydantic import BaseModel

from slowwave.store.session import Session

_KEY = "editor_usage"
_LEAST_TIGHTENING = 0.4
"""Entries that stay as many may shrink to this part of the characters that must otherwise be left."""


class Size(NamedTuple):
    entries: int
    chars: int


class Usage(BaseModel):
    day: date
    tokens: int = 0
    largest: Size = Size(0, 0)
    """The most that the file's entries have been today. Several answers together may take no more than one."""

    @classmethod
    def today(cls, session: Session) -> "Usage":
        usage = cls.model_validate(session.store.saved(_KEY) or {"day": session.today})
        return usage if usage.day == session.today else cls(day=session.today)

    def save(self, session: Session) -> None:
        session.store.save(_KEY, self)

    def note_size(self, size: Size) -> None:
        self.largest = Size(*map(max, self.largest, size))

    def allows(self, left: Size, drop_share: float) -> bool:
        """Return whether enough is left. Merging may cut the entries' number, and tightening their length."""
        entries, chars = ((1 - drop_share) * amount for amount in self.largest)
        is_enough = left.chars >= chars or (left.entries >= entries and left.chars >= _LEAST_TIGHTENING * chars)
        return left.entries > 0 and is_enough
