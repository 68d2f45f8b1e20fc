"""Notes that the host distrusts. Their lines count as words from outside: searchable, and the owner's to approve."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from slowwave.notes.voices import Voice
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

Quarantined = Callable[[], list[str] | None]
"""Gives their paths, or None if the host cannot be asked."""


@contextmanager
def keeping_quarantine(store: Store, quarantined: Quarantined) -> Iterator[None]:
    """Around a change of sources. The host marks a note before it writes it, so ask it after reading."""
    known = store.column(SQL["held"], voice=Voice.QUARANTINE.value)
    yield
    paths = quarantined()
    if paths or known:
        store.execute(SQL["hold"], voice=Voice.QUARANTINE.value, paths=known if paths is None else paths, known=known)
