"""The three places to extend: a source gives statements, a judge scores them, and a target holds the context."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from slowwave.model.candidate import Candidate
from slowwave.model.statement import Statement

Grounds = dict[str, float]
"""What speaks for and against an entry, by name, in log-odds."""


@dataclass(frozen=True, slots=True)
class Judged:
    statement: Statement
    """With the subject that it needs."""
    grounds: Grounds


class Source(Protocol):
    """Documents that are read as notes are, and so pass the same gates."""

    def stamps(self) -> Mapping[str, str]:
        """Each document's name, with something that changes whenever its text does."""

    def read(self, name: str) -> str:
        """Its statements, in Markdown."""


class Judge(Protocol):
    @property
    def version(self) -> str:
        """When it changes, every note is judged again."""

    def judge(self, path: str, statements: Sequence[Statement]) -> Sequence[Judged]:
        """One for each statement of a note, in order."""

    def hindsight(self, candidate: Candidate) -> Grounds:
        """Further grounds, from what has become known of a memory since its note was read.

        They are kept until the candidate or the version changes.
        """
        return {}


class Target(Protocol):
    """A Markdown text with the block in it. Whoever edits the block there has the owner's word."""

    def read(self) -> str | None:
        """None while there is no text."""

    def write(self, text: str | None, *, replacing: str | None) -> None:
        """Wholly or not at all. Raises ConflictError if it no longer holds `replacing`."""


@dataclass(slots=True)
class Parts:
    """What an extension may replace, for one workspace."""

    judge: Judge
    target: Target | None
    """With None, nothing is promoted."""
    sources: dict[str, Source] = field(default_factory=dict)
    """Beside the notes folder. A document's path is NAME/DOCUMENT."""
