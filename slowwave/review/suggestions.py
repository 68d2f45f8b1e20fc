"""The memories that wait for something to speak for them, as promotions that a person may approve or reject."""

from slowwave.insight.phrases import verdict_in_words
from slowwave.ranking.eligibility import OWNERS_TO_DECIDE
from slowwave.results import Verdict
from slowwave.review.changes import Change, stamped
from slowwave.store import listing
from slowwave.store.connections import Row
from slowwave.store.store import Store


def suggested(store: Store, limit: int | None = None) -> list[Change]:
    """Best first."""
    changes = [
        Change(action="promote", id=row["id"], text=row["text"], reason=f"suggested, at {standing_of(row)}")
        for row in listing.suggestions(store, limit)
    ]
    return stamped(store, changes)


def standing_of(suggestion: Row) -> str:
    """Its probability, and what the owner should know before approving it."""
    verdict = Verdict(**suggestion["verdict"])
    caution = f"; {verdict_in_words(verdict)}" if verdict.rule in OWNERS_TO_DECIDE else ""
    return f"{suggestion['probability']:.2f}{caution}"
