"""What `adopt` returns."""

from typing import Literal

from slowwave.results import Notice, Result

Outcome = Literal["adopted", "junk", "retired", "secret", "forgotten"]


class AdoptedEntry(Result):
    line: int
    """In the earlier file."""
    outcome: Outcome
    text: str
    """Empty for a secret, and for what was forgotten."""


class AdoptResult(Result):
    run_id: str | None
    dry_run: bool
    file: str
    digest: str
    """Of the file as it was read. Give it to `adopt` to change nothing but what a dry run showed."""
    counts: dict[str, int]
    """Of entries, by their outcome."""
    entries: list[AdoptedEntry]
    characters_freed: int
    diff: str
    earlier_file: str | None
    """Where the file is kept as it was. None if there is nothing to adopt."""
    warnings: list[Notice]
