"""Treats notes that the host has quarantined as someone else's words: searchable, but promoted only if approved."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from slowwave.notes.voices import Voice
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

Quarantined = Callable[[list[str]], list[str] | None]
"""Given the notes that were quarantined so far, returns those that are now, or None if the host cannot be asked."""


@contextmanager
def keeping_quarantine(store: Store, quarantined: Quarantined) -> Iterator[None]:
    """Update quarantine flags after the enclosed work, since the host flags a note before it writes it."""
    known = store.column(SQL["flagged_paths"], voice=Voice.QUARANTINE.value)
    yield
    paths = quarantined(known)
    if paths or known:
        store.execute(SQL["flag"], voice=Voice.QUARANTINE.value, paths=known if paths is None else paths, known=known)
