"""Decides when the runner and the local Prefect server have nothing to do, and until when they may sleep."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.sorting import FlowRunSort

from slowwave.home import Home
from slowwave.owner.health.schedule import fleet_of, next_dream, work_pool
from slowwave.services.prefect_server import PrefectServer
from slowwave.services.sleep import workspaces_digest
from slowwave.settings import Settings
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.connections import Connection
from slowwave.store.store import Store

_LEAD = timedelta(minutes=3)
"""How long before a run falls due the two wake."""
_SHORTEST_SLEEP = timedelta(minutes=2)
_LONGEST_SLEEP = timedelta(hours=4)
"""They wake this often in any case, to look for overdue dreams and to let Prefect delete its old events."""
_UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING, StateType.PAUSED]


@dataclass(frozen=True)
class Sleep:
    """When a sleep ends, and the state in which it began. `services.sleep` ends it early if that changes."""

    until: float
    last_use: float
    workspaces: str


class Idleness:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._home = settings, Home(settings.home)
        self._last_busy = time.time()

    def possible_sleep(self) -> Sleep | None:
        """Return the sleep that may begin now, if any. Only the local servers sleep, as only their use is known."""
        settings, last_use = self._settings, PrefectServer(self._home).last_use()
        if settings.prefect_api_url or settings.database_url or not settings.sleep_minutes:
            return None
        if _first_run(_UNDER_WAY):
            self._last_busy = time.time()
        if time.time() < max(last_use, self._last_busy) + 60 * settings.sleep_minutes:
            return None
        digest, now = workspaces_digest(self._home), datetime.now(UTC)
        with open_database() as connection:
            until = min([now + _LONGEST_SLEEP, *(due - _LEAD for due in self._due_times(connection, now) if due)])
        return Sleep(until.timestamp(), last_use, digest) if until > now + _SHORTEST_SLEEP else None

    def _due_times(self, connection: Connection, now: datetime) -> Iterator[datetime | None]:
        """Yield the times at which Prefect is needed. Prefect may not have made a run for each dream yet."""
        if fleet_of(connection):
            yield now
            return
        if waiting := _first_run([StateType.SCHEDULED]):
            yield waiting.next_scheduled_start_time
        for workspace in workspaces.all_added(connection):
            store = Store(connection, workspace.id)
            yield now if work_pool(store) else next_dream(store, workspace.policy(self._settings), now)


def _first_run(states: list[StateType]) -> FlowRun | None:
    wanted = FlowRunFilter.model_validate({"state": {"type": {"any_": states}}})
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(flow_run_filter=wanted, sort=FlowRunSort.NEXT_SCHEDULED_START_TIME_ASC, limit=1)
    return next(iter(runs), None)
