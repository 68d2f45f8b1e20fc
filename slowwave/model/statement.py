"""The types that reading a note produces: statements, refused text and warnings."""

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
    """The label at the start of the statement's paragraph, when the statement is a later sentence of it."""
    PARENT = "parent"
    LEAD_IN = "lead_in"
    OPENER = "opener"
    """The paragraph above a list or table, when it does not end in a colon."""
    HEADING = "heading"
    FILE = "file"


@dataclass(frozen=True, slots=True)
class Title:
    """A piece of context above a statement, such as a heading, a parent list item or the file's name."""

    role: Role
    text: str
    line: int
    level: int = 0
    """The heading's level, or 0 if this is not a heading."""


@dataclass(frozen=True, slots=True)
class Statement:
    """One fact, as it is written in a note."""

    text: str
    """One line that can be understood alone: the body, preceded by its subject if it needs one."""
    body: str
    """The author's own words, in the note's order, without subject, list marker or expiry."""
    subject: str
    """The heading or lead-in that was put before the body in `text`, or an empty string."""
    start_line: int
    end_line: int
    cues: tuple[str, ...] = ()
    """Tags for its place in the note's structure, such as `bullet` or `open_task`, which the judge uses."""
    expires: date | None = None
    titles: tuple[Title, ...] = ()
    """The headings, parent items and lead-ins above the statement, nearest first."""
    markdown: str = ""
    """The start of the statement's Markdown block, including the bold markers that `body` lacks."""
    items: tuple["Statement", ...] = ()
    """The separate items, if this statement is a short list that was joined into one line."""
    voice: str | None = None
    """How the text got into the note, if it is someone else's words; None if it is the author's own."""


@dataclass(frozen=True, slots=True)
class Refusal:
    reason: Refused
    start_line: int
    end_line: int
    excerpt: str
    """The start of the refused text. Empty wherever it could hold a secret."""


@dataclass(frozen=True, slots=True)
class Remark:
    """A warning about a line of a note, for the note's author."""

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
    """`OPENING`, `LATER` and `LAST` give the statement's position among several in one paragraph."""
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
    """The statement is in an unbroken run of lines that follows a status snapshot."""
