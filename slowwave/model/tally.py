"""A memory's evidence, added up. It is the same in whatever order the events arrived."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass(frozen=True, slots=True)
class Tally:
    sightings: int = 0
    """Distinct note days on which it was written down."""
    recalls: int = 0
    """Searches that returned it."""
    credit: float = 0.0
    """The sum of its shares of those hits: 1 for a hit of its own, less for part of a chunk."""
    relevance: float = 0.0
    """The sum, over its recalls, of share times search score."""
    best_relevance: float = 0.0
    unique_queries: int = 0
    recall_days: int = 0
    """Distinct local days with a recall."""
    helpful: int = 0
    unhelpful: int = 0
    first_note_day: date | None = None
    last_note_day: date | None = None
    last_sighted_at: datetime | None = None
    """When slowwave read its latest sighting, whatever the note's date."""
    last_recalled_at: datetime | None = None
    last_helpful_at: datetime | None = None
