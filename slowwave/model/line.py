"""A line of a note, as the editor reads and cites it."""

import re
from dataclasses import dataclass
from datetime import date

from slowwave.text import digest, normalise

_LIST_MARKER = re.compile(r"^[\s>]*(?:(?:[-*+]|\d{1,3}[.)])\s+)?")
_HEADING = re.compile(r" {0,3}#{1,6}\s")
_KEY_LENGTH = 16


def without_marker(text: str) -> str:
    """Return a line without its indentation, quote marks and list marker."""
    return _LIST_MARKER.sub("", text, count=1)


def key_of(text: str, context: tuple[str, ...]) -> str:
    """Return a line's identity. Moving a line keeps it, unless the line lands under another heading."""
    return digest(*(normalise(without_marker(part)) for part in (text, *context)))[:_KEY_LENGTH]


@dataclass(frozen=True, slots=True)
class Line:
    path: str
    key: str
    day: date
    number: int
    """Where the line stood when it was last seen. It is only shown, and identifies nothing."""
    text: str
    context: tuple[str, ...] = ()
    """The headings, parent items and table header that the line stands under, outermost first."""
    voice: str | None = None
    """How the line came into the note, if it holds someone else's words."""
    stated_ids: tuple[str, ...] = ()
    """The memories that ingest made of the line."""

    @property
    def place(self) -> tuple[str, str]:
        return self.path, self.key

    @property
    def is_heading(self) -> bool:
        return bool(_HEADING.match(self.text))
