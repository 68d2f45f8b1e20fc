"""Lessons are the owner's decisions from which the judge learns to rate similar lines higher or lower."""

from collections.abc import Collection
from typing import Literal

from slowwave.errors import NotFoundError
from slowwave.results import Lesson
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store

SQL = queries_beside(__file__)

Kind = Literal["rejected", "reworded", "pinned", "approved"]


def teach(session: Session, ids: Collection[str], kind: Kind, *, withdrawn: bool = False) -> None:
    """Store a lesson for each of these memories, in place of any earlier one."""
    session.store.execute(SQL["teach"], ids=list(ids), kind=kind, now=session.now, withdrawn=withdrawn)


def in_force(store: Store) -> list[Lesson]:
    """Return the lessons that count now, newest first."""
    return [Lesson(**row) for row in store.rows(SQL["in_force"])]


def withdraw(store: Store, ids: Collection[str]) -> None:
    """Stop learning from these memories. What the owner decided about the memories themselves still holds."""
    for id in sorted(set(ids) - {lesson.memory_id for lesson in in_force(store)}):
        raise NotFoundError(f"Memory {id} teaches no lesson, so none was withdrawn. `slowwave lessons` lists them.")
    store.execute(SQL["withdraw"], ids=list(ids))
