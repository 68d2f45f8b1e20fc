"""A turn of a conversation, and the protocol of a reader that supplies a host's turns in pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Protocol

PAGE_TURNS = 500
PAGE_BYTES = 8 * 2**20
"""A reader ends its page once it has that many turns, or has read that many bytes."""


class Speaker(StrEnum):
    USER = "user"
    """A person, who need not be the owner."""
    ASSISTANT = "assistant"


class Role(StrEnum):
    """Who spoke, as far as trust is concerned."""

    OWNER = "owner"
    ASSISTANT = "assistant"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Turn:
    """One message that a person or the assistant wrote.

    Tool calls and their results, thinking, reminders, side chains, scheduled runs and slowwave's own context are no
    turns. A reader leaves them out, and cuts them from the text of the turns that it returns.
    """

    conversation: str
    """The host's id for the conversation."""
    id: str
    """The host's id for the message. A message with the same id, time and text counts once."""
    speaker: Speaker
    at: datetime
    """When it was said, with a time zone."""
    text: str
    """Its words, with any secrets still in them. Lines that start with `>` count as pasted, and not as typed."""
    name: str = ""
    """The speaker's name, if the host knows it."""
    is_owner: bool = False
    """Whether the owner typed it. Only such a turn can give the agent a rule."""
    tainted: bool = False
    """Whether the host says that untrusted content may have shaped it. Such a turn of the assistant's is not stored."""

    @property
    def role(self) -> Role:
        return Role.ASSISTANT if self.speaker is Speaker.ASSISTANT else Role.OWNER if self.is_owner else Role.OTHER


class LogWarning(NamedTuple):
    """A warning about a log, such as one that names an unknown schema."""

    code: str
    message: str


@dataclass(frozen=True, slots=True)
class TurnPage:
    turns: Sequence[Turn]
    """The turns, in the order in which they were said. A page may have none although more follow."""
    cursor: str
    """Where the next page starts. It is stored in the same transaction as the turns, so it must hold no text."""
    more: bool = False
    """Whether another page follows."""
    warnings: Sequence[LogWarning] = ()


class TurnReader(Protocol):
    """Reads a host's conversations from its logs. A log is a file or a database, and grows at its end."""

    @property
    def name(self) -> str:
        """Return the host's name, under which the cursors are stored."""

    def fingerprints(self) -> Mapping[str, str]:
        """Return each log's name, mapped to a value that changes whenever the log has more to read.

        Every dream calls this, even a quiet one, so it reads no turns. Logs are read in this order.
        """

    def read(self, log: str, cursor: str | None, since: datetime) -> TurnPage:
        """Return the log's next page after `cursor`, or its first, leaving out the turns from before `since`.

        If the log was rewritten and the cursor no longer fits, start again: turns that come twice count once.
        Raises FileError if the log cannot be read.
        """
