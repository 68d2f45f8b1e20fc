"""The memories that the judge is unsure of, as promotions that a person may approve or reject."""

from slowwave.review.changes import Change, stamped
from slowwave.store import listing
from slowwave.store.store import Store


def suggested(store: Store, limit: int | None = None) -> list[Change]:
    """Best first."""
    changes = [
        Change(action="promote", id=row["id"], text=row["text"], reason=f"suggested, at {row['probability']:.2f}")
        for row in listing.suggestions(store, limit)
    ]
    return stamped(store, changes)
