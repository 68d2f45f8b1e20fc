"""The stored conversations as the editor may see them. What it has read is a flag on each passage."""

from collections.abc import Iterable, Iterator, Sequence

from slowwave.editor.notes import Notes
from slowwave.editor.round import Place
from slowwave.model.line import CONVERSATION, Line, conversation_of
from slowwave.policy import Policy
from slowwave.store import turns
from slowwave.store.store import Store

_MOST_AT_ONCE = 500


class Conversations:
    def __init__(self, store: Store, policy: Policy, notes: Notes) -> None:
        self._store, self._notes = store, notes
        self._of_hosts = policy.conversations.read is not False

    def any_unread(self) -> bool:
        return bool(turns.next_unread(self._store, of_hosts=self._of_hosts, without=(), most=1))

    def unread(self) -> Iterator[list[Line]]:
        """Yield the unread lines of one conversation after another, each from its latest day that has any.

        The passages that may not be sent count as read from now on, so call it in a transaction.
        """
        taken: list[str] = []
        while ids := turns.next_unread(self._store, of_hosts=self._of_hosts, without=taken, most=_MOST_AT_ONCE):
            lines = self._notes.sendable(turns.lines(self._store, ids))
            turns.set_unread(self._store, set(ids) - {line.key for line in lines}, unread=False)
            if lines:
                yield lines
                taken.append(conversation_of(lines[0].path))

    def before(self, line: Line) -> list[Line]:
        """Return the passage that this one follows, which may be the question that it answers."""
        return self._notes.sendable(turns.line_before(self._store, line.key))

    def at(self, places: Iterable[Place]) -> list[Line]:
        """Return the lines at those of these places that are in a conversation, and that still stand."""
        return self._notes.sendable(turns.lines(self._store, ids)) if (ids := _ids(places)) else []

    def keys_read(self, lines: Sequence[Line]) -> set[str]:
        ids = _ids(line.place for line in lines)
        return set(ids) - turns.unread_among(self._store, ids)

    def mark_read(self, places: Iterable[Place]) -> None:
        turns.set_unread(self._store, _ids(places), unread=False)


def _ids(places: Iterable[Place]) -> list[str]:
    return [key for path, key in places if path.startswith(CONVERSATION)]
