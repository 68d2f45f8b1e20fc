"""The store's record of MEMORY.md: the block as last written, and any write that is in progress."""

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
    """The reason for each promotion and demotion. It is set only while a write is in progress."""


def published(store: Store, key: str = PUBLISHED) -> Published | None:
    return None if (stored := store.saved(key)) is None else Published.model_validate(stored)


def is_interrupted(store: Store) -> bool:
    return store.saved(PENDING) is not None


def kept_rooms(session: Session) -> dict[str, str]:
    """Return the entries whose demotion a person refused or undid, each with the last day of its protection."""
    today = session.today.isoformat()
    return {id: day for id, day in (session.store.saved(_KEPT_ROOMS) or {}).items() if day >= today}


def keep_rooms(session: Session, ids: Collection[str]) -> None:
    """Protect these entries from demotion for one half-life, as if they were pinned."""
    last_day = session.today + timedelta(days=session.rule.half_life_days)
    session.store.save(_KEPT_ROOMS, kept_rooms(session) | dict.fromkeys(ids, last_day.isoformat()) or None)


def promoted_ids(store: Store) -> list[str]:
    return store.column(SQL["promoted"])


def written_entries(store: Store) -> dict[str, str]:
    """Return the entries of the block as it was last written, as texts by memory id."""
    return written.entries if (written := published(store)) else {}
