"""Totals of a memory's evidence. They do not depend on the order in which the events arrived."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass(frozen=True, slots=True)
class Tally:
    sightings: int = 0
    """The number of different days on which a note stated the memory."""
    recalls: int = 0
    """The number of searches that returned the memory."""
    credit: float = 0.0
    """The sum of its shares of search hits. A hit on it alone counts 1, and one on a larger passage counts less."""
    relevance: float = 0.0
    """The sum, over its recalls, of its share of the hit times the search score."""
    best_relevance: float = 0.0
    unique_queries: int = 0
    recall_days: int = 0
    """The number of different local days on which a search returned the memory."""
    helpful: int = 0
    unhelpful: int = 0
    first_note_day: date | None = None
    last_note_day: date | None = None
    last_sighted_at: datetime | None = None
    """When slowwave last read a new mention of the memory, whatever the date of that note."""
    last_recalled_at: datetime | None = None
    last_helpful_at: datetime | None = None
