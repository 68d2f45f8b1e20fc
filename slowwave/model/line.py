"""A line of a note or a passage of a conversation, as the editor reads and cites it."""

import re
from dataclasses import dataclass
from datetime import date

from slowwave.text import digest, normalise

CONVERSATION = "conversation:"
"""Followed by a conversation's id, it is the path of that conversation's lines."""

_LIST_MARKER = re.compile(r"^[\s>]*(?:(?:[-*+]|\d{1,3}[.)])\s+)?")
_HEADING = re.compile(r" {0,3}#{1,6}\s")
_KEY_LENGTH = 16


def without_marker(text: str) -> str:
    """Return a line without its indentation, quote marks and list marker."""
    return _LIST_MARKER.sub("", text, count=1)


def path_of(conversation: str) -> str:
    """Return the path of a conversation's lines. It has no slash, so that it can never be taken for a file's."""
    return CONVERSATION + conversation.replace("%", "%25").replace("/", "%2F")


def conversation_of(path: str) -> str:
    return path.removeprefix(CONVERSATION).replace("%2F", "/").replace("%25", "%")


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
    speaker: str | None = None
    """Who said it, if it is part of a turn: `owner`, `assistant` or `other`."""

    @property
    def is_of_conversation(self) -> bool:
        """Return whether the line is from a conversation that stands in no note."""
        return self.path.startswith(CONVERSATION)

    @property
    def place(self) -> tuple[str, str]:
        return self.path, self.key

    @property
    def is_heading(self) -> bool:
        return bool(_HEADING.match(self.text))
