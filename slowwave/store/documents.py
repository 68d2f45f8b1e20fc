"""Stores the notes of a workspace without a folder, which clients send as text."""

from dataclasses import dataclass

from slowwave.store.queries import queries_beside
from slowwave.store.store import Store
from slowwave.text import digest

SQL = queries_beside(__file__)

SOURCE = "notes"
"""The name of this source of notes. A document's path is notes/NAME."""


@dataclass(frozen=True, slots=True)
class Documents:
    """A source of notes (see `Source`) that keeps their text in the database."""

    store: Store

    def stamps(self) -> dict[str, str]:
        digests: dict[str, str] = self.store.value(SQL["digests"])
        return digests

    def read(self, name: str) -> str:
        """Return a document's text, or an empty string if it has been deleted."""
        return self.find(name) or ""

    def find(self, name: str) -> str | None:
        text: str | None = self.store.value(SQL["text"], name=name)
        return text

    def put(self, name: str, text: str) -> None:
        self.store.execute(SQL["put"], name=name, text=text, digest=digest(text))

    def delete(self, name: str) -> bool:
        return bool(self.store.execute(SQL["delete"], name=name).rowcount)
