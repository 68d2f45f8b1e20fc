"""The three extension points: a source supplies notes, a judge scores their lines, and a target stores the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from slowwave.model.candidate import Candidate
from slowwave.model.statement import Statement

Grounds = dict[str, float]
"""Named reasons for and against promoting a statement, each with its weight in log-odds."""


@dataclass(frozen=True, slots=True)
class Judged:
    statement: Statement
    """The statement, with a subject added if it needs one to be understood alone."""
    grounds: Grounds


class Source(Protocol):
    """Supplies extra documents, which are read and filtered exactly like notes."""

    def stamps(self) -> Mapping[str, str]:
        """Return each document's name, mapped to a value that changes whenever its text does."""

    def read(self, name: str) -> str:
        """Return the document's text, in Markdown."""


class Judge(Protocol):
    @property
    def version(self) -> str:
        """Return the judge's version. When it changes, every note is judged again."""

    def judge(self, path: str, statements: Sequence[Statement]) -> Sequence[Judged]:
        """Score the statements of one note, returning one result for each, in order."""

    def hindsight(self, candidate: Candidate) -> Grounds:
        """Return further reasons for or against a memory, from what was learned after its note was read.

        The result is cached until the candidate or the judge's version changes.
        """
        return {}


class Target(Protocol):
    """Stores the Markdown text that contains slowwave's block. Edits to the block there count as the owner's."""

    def read(self) -> str | None:
        """Return the text, or None if there is none yet."""

    def write(self, text: str | None, *, replacing: str | None) -> None:
        """Replace the text atomically. Raises ConflictError if the current text is not `replacing`."""


@dataclass(slots=True)
class Parts:
    """The components of one workspace that an extension may replace."""

    judge: Judge
    target: Target | None
    """Where promoted memories are written. If it is None, nothing is promoted."""
    sources: dict[str, Source] = field(default_factory=dict)
    """Sources to read besides the notes folder, by name. A document's path is NAME/DOCUMENT."""
