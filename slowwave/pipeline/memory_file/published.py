"""What the store remembers of MEMORY.md: the block as last written, and any write that is under way."""

from collections.abc import Collection
from datetime import timedelta

from pydantic import BaseModel

from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store

PUBLISHED = "published"
PENDING = "publishing"
_KEPT_ROOMS = "kept_rooms"
SQL = queries_beside(__file__)


class Published(BaseModel):
    entries: dict[str, str]
    """The text of each entry, by its memory's id."""
    why: dict[str, str] = {}
    """For a write that is under way: the reason for each promotion and demotion."""


def published(store: Store, mark: str = PUBLISHED) -> Published | None:
    return None if (stored := store.saved(mark)) is None else Published.model_validate(stored)


def is_interrupted(store: Store) -> bool:
    return store.saved(PENDING) is not None


def kept_rooms(session: Session) -> dict[str, str]:
    """The entries whose demotion a person refused or undid, each with the last day on which it keeps its room."""
    today = session.today.isoformat()
    return {id: day for id, day in (session.store.saved(_KEPT_ROOMS) or {}).items() if day >= today}


def keep_rooms(session: Session, ids: Collection[str]) -> None:
    """For one half-life, ranking treats these entries as it does pinned ones."""
    last_day = session.today + timedelta(days=session.rule.half_life_days)
    session.store.save(_KEPT_ROOMS, kept_rooms(session) | dict.fromkeys(ids, last_day.isoformat()) or None)


def promoted_ids(store: Store) -> list[str]:
    return store.column(SQL["promoted"])


def written_entries(store: Store) -> dict[str, str]:
    """The block as it was last written: each entry's text, by its memory's id."""
    return written.entries if (written := published(store)) else {}
