"""When a workspace's dream falls due, and who carries it out."""

import time
from datetime import UTC, datetime

from pydantic import Field

from slowwave import cron
from slowwave.policy import Policy
from slowwave.results import Result
from slowwave.store.connections import Connection
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock, Store, as_json

SQL = queries_beside(__file__)

_WORK_POOL_KEY = "work_pool"
_DEPLOYED_KEY = "deployed"
_PAUSES_KEY = "pauses"
DEPLOYMENT_KEYS = (_WORK_POOL_KEY, _DEPLOYED_KEY, _PAUSES_KEY)


class WorkPool(Result):
    name: str
    database_secret: str | None = None
    """The Secret block that holds the database's URL, if the workers' environment does not."""


class Pauses(Result):
    """What a person has said in Prefect about the scheduled dreams, as slowwave last saw it there."""

    switched_off: bool = False
    skipped_until: datetime | None = None
    """No dream is owed for the time up to here: the schedule was off, or the dream was cancelled."""
    cancelled: list[datetime] = Field(default_factory=list)
    """Dreams that were still to come."""

    def combined_with(self, other: "Pauses") -> "Pauses":
        return Pauses(
            switched_off=self.switched_off or other.switched_off,
            skipped_until=max(filter(None, [self.skipped_until, other.skipped_until]), default=None),
            cancelled=self.cancelled + other.cancelled,
        )

    def switched(self, *, off: bool) -> "Pauses":
        """The time for which it was off is not made up for."""
        skipped = datetime.now(UTC) if self.switched_off and not off else self.skipped_until
        return self.model_copy(update={"switched_off": off, "skipped_until": skipped})

    def next_dream(self, policy: Policy, after: datetime) -> datetime | None:
        """None for a schedule that is switched off, or never comes round again."""
        if self.switched_off or not policy.enabled:
            return None
        due = cron.next_time(policy.schedule, policy.zone, max(after, self.skipped_until or after))
        while due and due in self.cancelled:
            due = cron.next_time(policy.schedule, policy.zone, due)
        return due


class Fleet(Result):
    """One deployment serves every workspace."""

    work_pool: WorkPool | None
    pauses: Pauses


def fleet_of(connection: Connection) -> Fleet | None:
    """None while each workspace has a deployment of its own."""
    row = connection.execute(SQL["fleet"]).fetchone()
    return Fleet(**row) if row else None


def deploy_fleet(connection: Connection, pool: WorkPool | None) -> None:
    connection.execute(SQL["deploy_fleet"], {"work_pool": pool and as_json(pool)})


def delete_fleet(connection: Connection) -> None:
    connection.execute(SQL["delete_fleet"])


def save_fleet_switch(connection: Connection, *, off: bool) -> None:
    if (fleet := fleet_of(connection)) and fleet.pauses.switched_off != off:
        connection.execute(SQL["set_fleet_pauses"], {"pauses": as_json(fleet.pauses.switched(off=off))})


def skip_due_dreams(store: Store) -> None:
    """From every dream that has fallen due."""
    save_pauses(store, own_pauses(store).model_copy(update={"skipped_until": datetime.now(UTC)}))


def pauses_in_force(store: Store) -> Pauses:
    """The workspace's own, and the fleet's."""
    fleet = fleet_of(store.connection)
    return own_pauses(store).combined_with(fleet.pauses) if fleet else own_pauses(store)


def own_pauses(store: Store) -> Pauses:
    return Pauses(**store.saved(_PAUSES_KEY) or {})


def save_pauses(store: Store, seen: Pauses) -> None:
    store.save(_PAUSES_KEY, None if seen == Pauses() else seen)


def work_pool(store: Store) -> WorkPool | None:
    """Where the workspace was deployed. None stands for the local runner."""
    if fleet := fleet_of(store.connection):
        return fleet.work_pool
    mark = store.saved(_WORK_POOL_KEY)
    return WorkPool(**mark) if mark else None


def set_work_pool(store: Store, pool: WorkPool | None) -> None:
    store.save(_WORK_POOL_KEY, pool)


def save_deployment(store: Store, pool: WorkPool | None) -> None:
    set_work_pool(store, pool)
    store.save(_DEPLOYED_KEY, True)


def is_deployed(store: Store) -> bool:
    """Whether it has ever been deployed, so that Prefect may have a switch for it."""
    return bool(store.saved(_DEPLOYED_KEY) or work_pool(store))


def next_dream(store: Store, policy: Policy, after: datetime) -> datetime | None:
    return pauses_in_force(store).next_dream(policy, after)


def missed_dream(store: Store, policy: Policy, now: datetime) -> datetime | None:
    """The first time at which a dream fell due and was not seen through."""
    since = store.value(SQL["last_attempt"], now=now)  # None if the workspace was removed a moment ago
    due = next_dream(store, policy, since) if since else None
    return due if due and due < now else None


def wait_for_workspace(store: Store, due: datetime | None) -> bool:
    """Wait for the workspace, and hold it until the connection ends.

    False if another dream stands in for the one that fell `due`, so that missed nights cost one dream in all.
    """
    while not store.try_lock(Lock.RUN):
        if due and store.value(SQL["is_dreaming"]):
            return False
        time.sleep(1)
    return due is None or store.value(SQL["last_attempt"], now=datetime.now(UTC)) < due
