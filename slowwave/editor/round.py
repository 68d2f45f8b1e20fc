"""The state of one round of editing: a page of notes, from its first request until each of its entries is decided.

The state is saved after every answer, so a round goes on in another process, or after a crash. Its lines count as
read only when it ends, so a round that is dropped is simply asked again.
"""

from datetime import date
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel

from slowwave.editor.answer import Kind
from slowwave.model.line import Line
from slowwave.store.readings import ROUND_KEY
from slowwave.store.store import Store
from slowwave.text import digest, normalise

Place = tuple[str, str]
"""A line's path and key."""


class Draft(BaseModel):
    """An entry that the editor has written, and that has not passed its checks yet."""

    section: str
    text: str
    lines: list[Line]
    replaces: list[str] = []
    contests: list[str] = []
    """The digests of the replaced entries that were locked when it was written."""
    importance: int | None = None
    kind: Kind | None = None
    until: date | None = None
    is_last_try: bool = False
    refusal: str | None = None
    """Why it was refused. It then waits for its one more try."""

    @property
    def key(self) -> str:
        """Identify what the second reading saw, so that its word can apply to nothing else."""
        return digest(self.section, self.text, str(self.until), *(line.key for line in self.lines), *self.replaces)


@lru_cache(maxsize=16_384)
def wording(section: str, text: str) -> tuple[str, str]:
    """Return what makes two entries the same."""
    return normalise(section), normalise(text)


class Ticket(BaseModel):
    """What the short names in a request stand for. An answer is read against this, never against a later request."""

    task: Literal["write", "check"]
    retried: list[str] = []
    """The keys of the refused drafts that the request gives one more try."""
    lines: dict[str, Place] = {}
    entries: dict[str, str] = {}
    """The memory's id for each entry."""
    items: dict[str, str] = {}
    """The draft's key for each item."""
    doubted: list[str] = []
    reviewed: list[str] = []
    room: int = 0
    """The characters that the file has for entries."""

    @property
    def is_retry(self) -> bool:
        return bool(self.retried)

    @property
    def opens_round(self) -> bool:
        return self.task == "write" and not self.retried


class Numbers(BaseModel):
    """The first number of a request's lines, entries and items."""

    line: int = 1
    entry: int = 1
    item: int = 1


class Round(BaseModel):
    drafts: list[Draft] = []
    retirements: dict[str, str] = {}
    """The reason for each entry. They wait for the check, so that the entries which it accepts count as left."""
    read: list[Place] = []
    doubted: list[str] = []
    """The doubted entries that were asked about."""
    left_out: list[str] = []
    """The entries that the answer leaves out. That counts once entries of `chars_to_fill` have passed the checks."""
    chars_to_fill: int = 0
    ticket: Ticket | None = None
    """The request that `edit --request` gave last, until it is answered or overtaken."""
    numbers: Numbers = Numbers()
    """Where that request's numbers start."""

    @classmethod
    def load(cls, store: Store) -> "Round":
        return cls.model_validate(store.saved(ROUND_KEY) or {})

    def save(self, store: Store) -> None:
        store.save(ROUND_KEY, self.model_dump(mode="json", exclude_defaults=True) or None)

    @property
    def unchecked(self) -> list[Draft]:
        return [draft for draft in self.drafts if draft.refusal is None]
