"""When a workspace's next dream is due, given its pauses, and where the workspace is deployed."""

import time
from datetime import UTC, datetime

from pydantic import Field

from slowwave import cron
from slowwave.policy import Policy
from slowwave.results import Result
from slowwave.store import workspaces
from slowwave.store.connections import Connection
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock, Store, as_json

SQL = queries_beside(__file__)

_WORK_POOL_KEY = "work_pool"
_DEPLOYED_KEY = "deployed"
_PAUSES_KEY = "pauses"
_RUNNER_SEEN_KEY = "runner_seen"
_DREAM_ALL_KEY = "dream_all_seen"
DEPLOYMENT_KEYS = (_WORK_POOL_KEY, _DEPLOYED_KEY, _PAUSES_KEY, _RUNNER_SEEN_KEY, _DREAM_ALL_KEY)


class WorkPool(Result):
    name: str
    database_secret: str | None = None
    """The Secret block that holds the database's URL, if the workers' environment does not."""


class Pauses(Result):
    """The scheduled dreams that a person has switched off or cancelled. The store keeps a copy of Prefect's state."""

    switched_off: bool = False
    skipped_until: datetime | None = None
    """Dreams that fell due up to this time are not caught up, as the schedule was off or the dream was cancelled."""
    cancelled: list[datetime] = Field(default_factory=list)
    """The times of future dreams that were cancelled."""

    def combined_with(self, other: "Pauses") -> "Pauses":
        return Pauses(
            switched_off=self.switched_off or other.switched_off,
            skipped_until=max(filter(None, [self.skipped_until, other.skipped_until]), default=None),
            cancelled=self.cancelled + other.cancelled,
        )

    def switched(self, *, off: bool) -> "Pauses":
        """Return a copy with the switch set. Switching on skips the dreams that fell due while it was off."""
        skipped = datetime.now(UTC) if self.switched_off and not off else self.skipped_until
        return self.model_copy(update={"switched_off": off, "skipped_until": skipped})

    def next_dream(self, policy: Policy, after: datetime) -> datetime | None:
        """Return when the next dream is due, or None if the schedule is switched off or has no further time."""
        if self.switched_off or not policy.enabled:
            return None
        due = cron.next_time(policy.schedule, policy.zone, max(after, self.skipped_until or after))
        while due and due in self.cancelled:
            due = cron.next_time(policy.schedule, policy.zone, due)
        return due


class Fleet(Result):
    """The deployment of all workspaces under one shared schedule."""

    work_pool: WorkPool | None
    pauses: Pauses


def fleet_of(connection: Connection) -> Fleet | None:
    """Return the fleet, or None if each workspace has a deployment of its own."""
    row = connection.execute(SQL["fleet"]).fetchone()
    return Fleet(**row) if row else None


def deploy_fleet(connection: Connection, pool: WorkPool | None) -> None:
    connection.execute(SQL["deploy_fleet"], {"work_pool": pool and as_json(pool)})


def delete_fleet(connection: Connection) -> None:
    """End the fleet. Each workspace takes over its pauses, so that none starts to dream for that reason alone."""
    if (fleet := fleet_of(connection)) and fleet.pauses != Pauses():
        for workspace in workspaces.all_added(connection):
            store = Store(connection, workspace.id)
            save_pauses(store, own_pauses(store).combined_with(fleet.pauses))
    connection.execute(SQL["delete_fleet"])


def save_fleet_switch(connection: Connection, *, off: bool) -> None:
    if (fleet := fleet_of(connection)) and fleet.pauses.switched_off != off:
        connection.execute(SQL["set_fleet_pauses"], {"pauses": as_json(fleet.pauses.switched(off=off))})


def skip_due_dreams(store: Store) -> None:
    """Skip every dream that has fallen due so far, so that none is caught up or reported as overdue."""
    save_pauses(store, own_pauses(store).model_copy(update={"skipped_until": datetime.now(UTC)}))


def pauses_in_force(store: Store) -> Pauses:
    """Return the workspace's own pauses, combined with the fleet's."""
    fleet = fleet_of(store.connection)
    return own_pauses(store).combined_with(fleet.pauses) if fleet else own_pauses(store)


def own_pauses(store: Store) -> Pauses:
    return Pauses(**store.saved(_PAUSES_KEY) or {})


def save_pauses(store: Store, pauses: Pauses) -> None:
    store.save(_PAUSES_KEY, None if pauses == Pauses() else pauses)


def work_pool(store: Store) -> WorkPool | None:
    """Return the work pool to which the workspace was deployed, or None for the local runner."""
    if fleet := fleet_of(store.connection):
        return fleet.work_pool
    saved = store.saved(_WORK_POOL_KEY)
    return WorkPool(**saved) if saved else None


def set_work_pool(store: Store, pool: WorkPool | None) -> None:
    store.save(_WORK_POOL_KEY, pool)


def save_deployment(store: Store, pool: WorkPool | None) -> None:
    set_work_pool(store, pool)
    store.save(_DEPLOYED_KEY, True)
    save_runner_seen(store)


def save_runner_seen(store: Store) -> None:
    """Record that a runner has just taken the workspace on, or started one of its runs."""
    store.save(_RUNNER_SEEN_KEY, datetime.now(UTC))


def save_dream_all_seen(connection: Connection) -> None:
    """Record for every added workspace that `dream --all`, the command for a cron, is in use."""
    connection.execute(SQL["mark_all_added"], {"name": _DREAM_ALL_KEY})


def needs_runner(store: Store) -> bool:
    """Tell whether the workspace's dreams depend on the local runner, and not on a work pool or the owner's own cron.

    A cron shows in `dream --all` for a workspace that no runner has served, or else in dreams on two days without the
    runner. One such dream proves nothing, since `connect` or a person may have started it.
    """
    if work_pool(store):
        return False
    if fleet_of(store.connection):
        return True
    if store.saved(_DREAM_ALL_KEY) and not is_deployed(store):
        return False
    return bool(store.value(SQL["days_with_dreams"], since=store.saved(_RUNNER_SEEN_KEY)) < 2)


def is_deployed(store: Store) -> bool:
    """Whether the workspace has ever been deployed, so that Prefect may have a switch for it."""
    return bool(store.saved(_DEPLOYED_KEY) or work_pool(store))


def next_dream(store: Store, policy: Policy, after: datetime) -> datetime | None:
    return pauses_in_force(store).next_dream(policy, after)


def missed_dream(store: Store, policy: Policy, now: datetime) -> datetime | None:
    """Return when the first missed dream fell due, or None if every due dream has run to its end."""
    since = store.value(SQL["last_attempt"], now=now)  # None if the workspace was removed a moment ago
    due = next_dream(store, policy, since) if since else None
    return due if due and due < now else None


def wait_for_workspace(store: Store, due: datetime | None) -> bool:
    """Wait for the workspace's run lock, and keep it until the connection ends.

    Returns False if another dream does the work of the one that fell `due`, so that many missed nights cost one dream.
    """
    while not store.try_lock(Lock.RUN):
        if due and store.value(SQL["is_dreaming"]):
            return False
        time.sleep(1)
    return due is None or store.value(SQL["last_attempt"], now=datetime.now(UTC)) < due
