"""What reading a note gives."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class Refused(StrEnum):
    """Why a piece of text does not become a memory."""

    PLACEHOLDER = "placeholder"
    GENERATED = "generated"
    CODE = "code"
    TRANSCRIPT = "transcript"
    SNAPSHOT = "snapshot"
    SECRET = "secret"
    TOO_LONG = "too_long"
    ECHO = "echo"
    FORGOTTEN = "forgotten"


class Role(StrEnum):
    LABEL = "label"
    """The label with which its own paragraph starts, if it is a later sentence of that."""
    PARENT = "parent"
    LEAD_IN = "lead_in"
    OPENER = "opener"
    """The paragraph above a list or table, if it ends in no colon."""
    HEADING = "heading"
    FILE = "file"


@dataclass(frozen=True, slots=True)
class Title:
    """Something that a statement stands under."""

    role: Role
    text: str
    line: int
    level: int = 0
    """Of a heading."""


@dataclass(frozen=True, slots=True)
class Statement:
    """One fact as it stands in a note."""

    text: str
    """One line that reads correctly alone: the body, after its subject if it needs one."""
    body: str
    """The author's own words, in the note's order, without subject, list marker or expiry."""
    subject: str
    """The heading or lead-in that `text` borrowed, or nothing."""
    start_line: int
    end_line: int
    cues: tuple[str, ...] = ()
    """Its place in the note's structure, such as `bullet` or `open_task`, for judging it later."""
    expires: date | None = None
    titles: tuple[Title, ...] = ()
    """What it stands under, nearest first."""
    markdown: str = ""
    """How its block starts, with the bold that `body` has lost."""
    items: tuple["Statement", ...] = ()
    """If it is a short list that was joined: what the items say one by one."""
    voice: str | None = None
    """How it came into the note, if it is someone else's words."""


@dataclass(frozen=True, slots=True)
class Refusal:
    reason: Refused
    start_line: int
    end_line: int
    excerpt: str
    """The start of the refused text. Empty wherever it could hold a secret."""


@dataclass(frozen=True, slots=True)
class Remark:
    """Something about a line that its author should hear of."""

    code: str
    line: int
    message: str


@dataclass(frozen=True, slots=True)
class Reading:
    statements: tuple[Statement, ...]
    refusals: tuple[Refusal, ...]
    remarks: tuple[Remark, ...]


class Cue(StrEnum):
    BULLET = "bullet"
    NESTED = "nested"
    NUMBERED = "numbered"
    PROSE = "prose"
    OPENING = "opening"
    LATER = "later"
    LAST = "last"
    """`OPENING`, `LATER` and `LAST` place it among several statements of one paragraph."""
    TABLE_ROW = "table_row"
    OPEN_TASK = "open_task"
    DONE_TASK = "done_task"
    LABELLED = "labelled"
    TIMED_HEADING = "timed_heading"
    STARTS_WITH_TIME = "starts_with_time"
    AFTER_LEAD_IN = "after_lead_in"
    QUOTE = "quote"
    HEADING_ITEM = "heading_item"
    JOINED_LIST = "joined_list"
    HAS_CHILDREN = "has_children"
    BESIDE_SNAPSHOT = "beside_snapshot"
    """In an unbroken run of lines after a status snapshot."""
