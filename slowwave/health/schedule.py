"""When a workspace's dream falls due, and who carries it out."""

import time
from datetime import UTC, datetime

from cronsim import CronSim

from slowwave.policy import Policy
from slowwave.results import Result
from slowwave.session import Session
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock, Store

SQL = queries_beside(__file__)

_WORK_POOL_MARK = "work_pool"


class WorkPool(Result):
    name: str
    database_secret: str | None = None
    """The Secret block that holds the database's URL, if the workers' environment does not."""


def work_pool(store: Store) -> WorkPool | None:
    """Where the workspace was deployed. None stands for the local runner."""
    mark = store.mark(_WORK_POOL_MARK)
    return WorkPool(**mark) if mark else None


def set_work_pool(store: Store, pool: WorkPool | None) -> None:
    store.set_mark(_WORK_POOL_MARK, pool)


def next_dream(policy: Policy, after: datetime) -> datetime | None:
    """None for a schedule that never comes round again."""
    found = next(CronSim(policy.schedule, after.astimezone(policy.zone)), None)
    return found.astimezone(UTC) if found else None


def missed_dream(store: Store, policy: Policy, now: datetime) -> datetime | None:
    """The first time at which a dream fell due and was not seen through."""
    due = next_dream(policy, store.value(SQL["last_attempt"], now=now))
    return due if due and due < now else None


def take_turn(session: Session, due: datetime | None) -> bool:
    """Wait for the workspace, and hold it until the session ends.

    False if another dream stands in for the one that fell `due`, so that missed nights cost one dream in all.
    """
    store = session.store
    while not store.try_lock(Lock.RUN):
        if due and store.value(SQL["is_dreaming"]):
            return False
        time.sleep(1)
    return due is None or store.value(SQL["last_attempt"], now=datetime.now(UTC)) < due
