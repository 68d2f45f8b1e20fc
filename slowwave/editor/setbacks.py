"""What is remembered of requests that the editor could not answer: how far to shrink them, and what to leave out."""

import sys
from collections.abc import Collection

from pydantic import BaseModel

from slowwave.editor.round import Place
from slowwave.store import readings
from slowwave.store.store import Store

_KEY = "editor_setbacks"
_ANSWERS_BEFORE_GROWING = 2
"""When one line is at fault, only one half is answered before the other fails. So one answer is no reason to grow."""


class Limit(BaseModel):
    most: int
    """The most lines, doubted entries or drafts that a request may ask about."""
    answers: int = 0
    """The answers since `most` last changed."""


class Setbacks(BaseModel):
    editor: str = ""
    """The name of the editor that had them. Another one starts afresh."""
    limits: dict[str, Limit] = {}
    """By the request's task."""
    set_aside: set[Place] = set()
    """The lines that count as read although no answer came. They are never shown as another line's context."""
    unsure: set[Place] = set()
    """Those of them that the next dream asks about once more, as the editor may just have had a bad night."""

    @classmethod
    def load(cls, store: Store) -> "Setbacks":
        return cls.model_validate(store.saved(_KEY) or {})

    def save(self, store: Store) -> None:
        store.save(_KEY, self.model_dump(mode="json") if self.limits or self.set_aside else None)

    def due_again(self, editor: str) -> set[Place]:
        """Return the lines that were set aside, and that this editor is to be asked about all the same."""
        return self.unsure if editor == self.editor else self.set_aside

    def begin_night(self, store: Store, editor: str) -> None:
        """Make the lines that are due again unread, and forget another editor's setbacks."""
        readings.unread(store, self.due_again(editor))
        self.unsure = set()
        (self if editor == self.editor else Setbacks()).save(store)

    def most(self, task: str) -> int:
        return self.limits[task].most if task in self.limits else sys.maxsize

    def halve(self, task: str, size: int) -> None:
        self.limits[task] = Limit(most=(size + 1) // 2)

    def note_answer(self, task: str, size: int, lines: Collection[Place]) -> None:
        """Let requests grow again. The limit ends with an answer to a request that it did not cut down."""
        self.set_aside.difference_update(lines)
        if (limit := self.limits.get(task)) is None:
            return
        limit.answers += 1
        if limit.answers >= _ANSWERS_BEFORE_GROWING:
            self.limits[task] = Limit(most=2 * limit.most)
            if size < limit.most:
                del self.limits[task]

    def give_up(self, task: str, lines: Collection[Place], *, is_sure: bool) -> None:
        """Set lines aside. That is final if the editor has answered about others, or fails on them a second night."""
        self.limits.pop(task, None)
        if not is_sure:
            self.unsure |= set(lines) - self.set_aside
        self.set_aside.update(lines)
