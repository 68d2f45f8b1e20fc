"""Memories whose text is kept out of sight, because it seems to hold a secret.

The text moves from the memory's row into a mark, so no listing, search or report has to know of this.
"""

from collections.abc import Collection

from pydantic import BaseModel

from slowwave.store import memories
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

STAND_IN = "[withheld]"
RELEASED = "released"
"""The cue of a memory whose text the owner found harmless. A new wording loses it."""

_KEY = "withheld:"


class Hidden(BaseModel):
    text: str
    subject: str
    wordings: list[str]
    """All the forms in which it may stand elsewhere."""


def hide(store: Store, id: str, hidden: Hidden) -> None:
    store.save(_KEY + id, hidden)
    memories.set_text(store, id, STAND_IN, subject="")
    store.execute(SQL["blank_sources"], id=id, text=STAND_IN)


def all_hidden(store: Store) -> dict[str, Hidden]:
    return {row["id"]: Hidden.model_validate(row["value"]) for row in store.rows(SQL["hidden"], prefix=_KEY)}


def marks(store: Store) -> list[str]:
    """Each holds a memory's own text, which only forgetting that memory may change."""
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
