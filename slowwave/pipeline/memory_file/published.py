"""The store's record of MEMORY.md: the block as last written, and any write that is in progress."""

from pydantic import BaseModel

from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

PUBLISHED = "published"
PENDING = "publishing"
SQL = queries_beside(__file__)


class Published(BaseModel):
    entries: dict[str, str]
    """The text of each entry, by its memory's id."""
    sections: dict[str, str] = {}
    """The section of each entry that stands in one. It is empty unless the block has an entry of the editor's."""
    why: dict[str, str] = {}
    """The reason for each promotion and demotion. It is set only while a write is in progress."""


def published(store: Store, key: str = PUBLISHED) -> Published | None:
    return None if (stored := store.saved(key)) is None else Published.model_validate(stored)


def is_interrupted(store: Store) -> bool:
    return store.saved(PENDING) is not None


def promoted_ids(store: Store) -> list[str]:
    return store.column(SQL["promoted"])


def written_entries(store: Store) -> dict[str, str]:
    """Return the entries of the block as it was last written, as texts by memory id."""
    return written.entries if (written := published(store)) else {}


def written_sections(store: Store) -> dict[str, str]:
    """Return the sections of the block as it was last written, by memory id."""
    return written.sections if (written := published(store)) else {}
