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
_OVERRIDES_KEY = "overrides"
DEPLOYMENT_KEYS = (_WORK_POOL_KEY, _DEPLOYED_KEY, _OVERRIDES_KEY)


class WorkPool(Result):
    name: str
    database_secret: str | None = None
    """The Secret block that holds the database's URL, if the workers' environment does not."""


class Overrides(Result):
    """What a person has said in Prefect about the scheduled dreams, as slowwave last saw it there."""

    switched_off: bool = False
    excused_until: datetime | None = None
    """No dream is owed for the time up to here: the schedule was off, or the dream was cancelled."""
    cancelled: list[datetime] = Field(default_factory=list)
    """Dreams that were still to come."""

    def beside(self, other: "Overrides") -> "Overrides":
        return Overrides(
            switched_off=self.switched_off or other.switched_off,
            excused_until=max(filter(None, [self.excused_until, other.excused_until]), default=None),
            cancelled=self.cancelled + other.cancelled,
        )

    def switched(self, *, off: bool) -> "Overrides":
        """The time for which it was off is not made up for."""
        excused = datetime.now(UTC) if self.switched_off and not off else self.excused_until
        return self.model_copy(update={"switched_off": off, "excused_until": excused})

    def next_dream(self, policy: Policy, after: datetime) -> datetime | None:
        """None for a schedule that is switched off, or never comes round again."""
        if self.switched_off or not policy.enabled:
            return None
        due = cron.next_time(policy.schedule, policy.zone, max(after, self.excused_until or after))
        while due and due in self.cancelled:
            due = cron.next_time(policy.schedule, policy.zone, due)
        return due


class Fleet(Result):
    """One deployment serves every workspace."""

    work_pool: WorkPool | None
    overrides: Overrides


def fleet_of(connection: Connection) -> Fleet | None:
    """None while each workspace has a deployment of its own."""
    row = connection.execute(SQL["fleet"]).fetchone()
    return Fleet(**row) if row else None


def deploy_fleet(connection: Connection, pool: WorkPool | None) -> None:
    connection.execute(SQL["deploy_fleet"], {"work_pool": pool and as_json(pool)})


def disband_fleet(connection: Connection) -> None:
    connection.execute(SQL["disband_fleet"])


def note_fleet_switch(connection: Connection, *, off: bool) -> None:
    if (fleet := fleet_of(connection)) and fleet.overrides.switched_off != off:
        connection.execute(SQL["set_fleet_overrides"], {"overrides": as_json(fleet.overrides.switched(off=off))})


def excuse(store: Store) -> None:
    """From every dream that has fallen due."""
    set_overrides(store, overrides(store).model_copy(update={"excused_until": datetime.now(UTC)}))


def overrides_in_force(store: Store) -> Overrides:
    """The workspace's own, and the fleet's."""
    fleet = fleet_of(store.connection)
    return overrides(store).beside(fleet.overrides) if fleet else overrides(store)


def overrides(store: Store) -> Overrides:
    return Overrides(**store.saved(_OVERRIDES_KEY) or {})


def set_overrides(store: Store, seen: Overrides) -> None:
    store.save(_OVERRIDES_KEY, None if seen == Overrides() else seen)


def work_pool(store: Store) -> WorkPool | None:
    """Where the workspace was deployed. None stands for the local runner."""
    if fleet := fleet_of(store.connection):
        return fleet.work_pool
    mark = store.saved(_WORK_POOL_KEY)
    return WorkPool(**mark) if mark else None


def set_work_pool(store: Store, pool: WorkPool | None) -> None:
    store.save(_WORK_POOL_KEY, pool)


def note_deployment(store: Store, pool: WorkPool | None) -> None:
    set_work_pool(store, pool)
    store.save(_DEPLOYED_KEY, True)


def is_deployed(store: Store) -> bool:
    """Whether it has ever been deployed, so that Prefect may have a switch for it."""
    return bool(store.saved(_DEPLOYED_KEY) or work_pool(store))


def next_dream(store: Store, policy: Policy, after: datetime) -> datetime | None:
    return overrides_in_force(store).next_dream(policy, after)


def missed_dream(store: Store, policy: Policy, now: datetime) -> datetime | None:
    """The first time at which a dream fell due and was not seen through."""
    since = store.value(SQL["last_attempt"], now=now)  # None if the workspace was removed a moment ago
    due = next_dream(store, policy, since) if since else None
    return due if due and due < now else None


def take_turn(store: Store, due: datetime | None) -> bool:
    """Wait for the workspace, and hold it until the connection ends.

    False if another dream stands in for the one that fell `due`, so that missed nights cost one dream in all.
    """
    while not store.try_lock(Lock.RUN):
        if due and store.value(SQL["is_dreaming"]):
            return False
        time.sleep(1)
    return due is None or store.value(SQL["last_attempt"], now=datetime.now(UTC)) < due
