"""What the store remembers of MEMORY.md: the block as last written, and any write that is under way."""

from collections.abc import Collection
from datetime import timedelta

from pydantic import BaseModel

from slowwave.files import decode
from slowwave.memory_file.block import read_block
from slowwave.memory_file.document import MEMORY_MARKERS, split_lines
from slowwave.session import Session
from slowwave.store.store import Store
from slowwave.text import body_hash

PUBLISHED = "published"
PENDING = "publishing"
_KEPT_ROOMS = "kept_rooms"


class Published(BaseModel):
    entries: dict[str, str]
    """The text of each entry, by its memory's id."""
    why: dict[str, str] = {}
    """For a write that is under way: the reason for each promotion and demotion."""


def published(store: Store, mark: str = PUBLISHED) -> Published | None:
    stored = store.mark(mark)
    return None if stored is None else Published.model_validate(stored)


def is_interrupted(store: Store) -> bool:
    return store.mark(PENDING) is not None


def loaded_lines(session: Session) -> set[str]:
    """The body hashes of what the agent loads, and so may copy into its notes. Broken markers do no harm here.

    A block that this store did not write is left out: the notes hold its originals, not its copies.
    """
    if session.target is None:
        return set()
    lines = split_lines(decode(session.read_file(session.target) or b"", session.target).removeprefix("\ufeff"))
    bare = [line.strip() for line in lines]
    if published(session.store) is None and set(MEMORY_MARKERS) <= set(bare):
        del lines[bare.index(MEMORY_MARKERS.start) : bare.index(MEMORY_MARKERS.end)]
    return {body_hash(text) for text in read_block(lines).texts}


def kept_rooms(session: Session) -> dict[str, str]:
    """The entries whose demotion a person refused or undid, each with the last day on which it keeps its room."""
    today = session.today.isoformat()
    return {id: day for id, day in (session.store.mark(_KEPT_ROOMS) or {}).items() if day >= today}


def keep_rooms(session: Session, ids: Collection[str]) -> None:
    """For one half-life, ranking treats these entries as it does pinned ones."""
    last_day = session.today + timedelta(days=session.policy.retention.half_life_days)
    session.store.set_mark(_KEPT_ROOMS, kept_rooms(session) | dict.fromkeys(ids, last_day.isoformat()) or None)
