"""What `explain` answers."""

from datetime import datetime

from pydantic import Field

from slowwave.evidence.tally import Tally
from slowwave.ranking.eligibility import Check
from slowwave.results import Memory, Notice, Result, Source, Verdict


class Place(Source):
    state: str
    """live, cited, echo, missing or removed."""


class Event(Result):
    """A decision in a memory's history."""

    at: datetime
    action: str
    reason: str
    run_id: str | None


class Fading(Result):
    strength: float
    half_life_days: float
    stale_below: float
    due_reason: str | None
    overdue: bool
    """Its due time has passed, and no sweep has run since."""


class Explanation(Memory):
    """One memory. Its status is the stored one; its score and verdict are those of a dream that ran now."""

    stored: bool
    """False if it stands in a note that has not been read yet."""
    origin: str
    created_at: datetime
    places: list[Place]
    """Its sources, with the lost ones and the echoes."""
    evidence: Tally
    score: float | None
    """None unless it is active."""
    parts: dict[str, float]
    probability: float | None = None
    """Of its being worth an entry. None unless it is active."""
    grounds: dict[str, float] = Field(default_factory=dict)
    """What that is made of, in log-odds."""
    telling_words: dict[str, float] = Field(default_factory=dict)
    """The words of its line that weigh most, for it and against it."""
    taught_by: list[str] = Field(default_factory=list)
    """The memories whose lessons bear on it most."""
    checks: list[Check]
    eligible: bool
    chosen: bool
    verdict: Verdict | None
    last_verdict: Verdict | None
    """Why the latest promotion passed it over."""
    fading: Fading | None
    history: list[Event]
    upcoming: list[Event]
    """What the next dream will decide before it ranks."""
    others: dict[str, str]
    """The text of each other memory that is named here, by its id."""
    target: str | None
    in_review: bool
    """Dreams only propose."""
    timezone: str
    warnings: list[Notice]

    def lines(self) -> list[str]:
        from slowwave.insight.telling import explanation_lines

        return list(explanation_lines(self))


class RefusedLine(Source):
    reason: str
    excerpt: str
    """Empty wherever it could hold a secret."""


class Matches(Result):
    """The answer when the text is not that of one memory: it fits several, or was refused or forgotten."""

    memories: list[Memory]
    refused: list[RefusedLine]
    more: int
    """Matches that are not listed."""
    forgotten: bool
    warnings: list[Notice]

    def lines(self) -> list[str]:
        from slowwave.insight.telling import match_lines

        return list(match_lines(self))
