"""The owner's word on single memories, from which the workspace's judge learns."""

from collections.abc import Collection
from typing import Literal

from slowwave.errors import NotFoundError
from slowwave.results import Lesson
from slowwave.store import catalogue
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store

SQL = queries_beside(__file__)

Kind = Literal["rejected", "reworded", "pinned", "approved"]


def teach(session: Session, ids: Collection[str], kind: Kind) -> None:
    """The latest word on a memory takes the place of an earlier one."""
    if ids:
        session.store.execute(SQL["teach"], ids=list(ids), kind=kind, now=session.now)


def in_force(store: Store) -> list[Lesson]:
    """Newest first."""
    return [Lesson(**row) for row in store.rows(SQL["in_force"])]


def withdraw(session: Session, prefixes: Collection[str] | None) -> list[Lesson]:
    """All of them, unless some are named. What was decided about those memories themselves stands."""
    with session.transaction():
        taught = {lesson.memory_id: lesson for lesson in in_force(session.store)}
        ids = list(taught) if prefixes is None else [catalogue.resolve_id(session.store, each) for each in prefixes]
        for id in sorted(set(ids) - taught.keys()):
            raise NotFoundError(f"Memory {id} teaches no lesson, so none was withdrawn. `slowwave lessons` lists them.")
        session.store.execute(SQL["withdraw"], ids=ids)
    return [taught[id] for id in dict.fromkeys(ids)]
