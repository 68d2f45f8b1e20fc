"""Hides the text of memories that seem to contain a secret.

The text moves from the memory's row into a saved value, so listings, searches and reports need no special handling.
"""

from collections.abc import Collection

from pydantic import BaseModel

from slowwave.store import memories
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

STAND_IN = "[withheld]"
RELEASED = "released"
"""The tag on a memory whose text the owner has declared harmless. Rewording the memory removes it."""

_KEY = "withheld:"


class Hidden(BaseModel):
    text: str
    subject: str
    wordings: list[str]
    """Every wording of the memory that may appear elsewhere."""


def hide(store: Store, id: str, hidden: Hidden) -> None:
    store.save(_KEY + id, hidden)
    memories.set_text(store, id, STAND_IN, subject="")
    store.execute(SQL["blank_sources"], id=id, text=STAND_IN)


def all_hidden(store: Store) -> dict[str, Hidden]:
    return {row["id"]: Hidden.model_validate(row["value"]) for row in store.rows(SQL["hidden"], prefix=_KEY)}


def saved_keys(store: Store) -> list[str]:
    """Return the keys of the saved values that contain withheld text. Only forgetting a memory may change its value."""
    return [_KEY + id for id in all_hidden(store)]


def wordings(store: Store, ids: Collection[str] | None = None) -> list[str]:
    return [text for id, hidden in all_hidden(store).items() if ids is None or id in ids for text in hidden.wordings]


def release(store: Store, id: str) -> None:
    """Give the memory its text back, if it was withheld."""
    if stored := store.saved(_KEY + id):
        hidden = Hidden.model_validate(stored)
        memories.set_text(store, id, hidden.text, hidden.subject)
        store.execute(SQL["release"], id=id, cue=RELEASED)
        discard(store, [id])


def discard(store: Store, ids: Collection[str]) -> None:
    store.table("marks").where(name=[_KEY + id for id in ids]).delete()
