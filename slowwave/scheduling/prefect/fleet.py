"""A fleet in Prefect: its deployments, its switch, and the flow runs that find and run its jobs."""

import math
import time
from datetime import UTC, datetime, timedelta
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import TERMINAL_STATES, StateType
from prefect.client.schemas.responses import DeploymentResponse

from slowwave.errors import InputError
from slowwave.owner.health.schedule import save_fleet_switch
from slowwave.scheduling import queue
from slowwave.scheduling.prefect.history import prune
from slowwave.scheduling.prefect.labels import TAG
from slowwave.scheduling.prefect.switches import is_switched_off, leave_one_waiting
from slowwave.settings import Settings
from slowwave.store.access import open_database

NAME = "fleet"
"""The name of its three deployments."""
DREAM = "slowwave.flows.nightly.dream"
ROLL_CALL, BATCH = "slowwave.flows.fleet.roll_call", "slowwave.flows.fleet.batch"

_WAITING_BATCHES = 2
"""With two batches, one long dream delays no other."""
_SECONDS_BETWEEN_LOOKS = 5
_KEPT = timedelta(days=30)
_UNSTARTED = [StateType.SCHEDULED, StateType.PENDING]


class Switch:
    """The fleet's on/off switch, which is that of the `roll-call` deployment. It is read every few seconds at most."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._is_off, self._looked = settings, False, -math.inf

    def is_off(self) -> bool:
        if time.monotonic() - self._looked > _SECONDS_BETWEEN_LOOKS:
            with get_client(sync_client=True) as client, open_database(self._settings) as connection:
                self._is_off, self._looked = is_switched_off(_deployment(client, ROLL_CALL)), time.monotonic()
                save_fleet_switch(connection, off=self._is_off)
        return self._is_off


def start_batches(settings: Settings, size: int, *, beyond: int = 0) -> int:
    """If the queue has more than `beyond` jobs, see that two batches wait for a worker. Returns how many it added.

    Each batch asks again as it starts, so their number grows until the workers are busy.
    """
    with open_database(settings) as connection:
        wanted = queue.count(connection, most=beyond + _WAITING_BATCHES) - beyond
    if wanted <= 0:
        return 0
    with get_client(sync_client=True) as client:
        id = _deployment(client, BATCH).id
        missing = wanted - len(client.read_flow_runs(flow_run_filter=_runs([id], state={"type": {"any_": _UNSTARTED}})))
        for _ in range(missing):
            client.create_flow_run_from_deployment(id, parameters={"size": size})
    return max(missing, 0)


def tidy_flow_runs() -> None:
    """Delete old roll calls and batches, and the roll calls that piled up while no worker was alive."""
    with get_client(sync_client=True) as client:
        roll_call, batch = (_deployment(client, entrypoint).id for entrypoint in (ROLL_CALL, BATCH))
        leave_one_waiting(client, roll_call)
        old = {"before_": datetime.now(UTC) - _KEPT}
        prune(client, _runs([roll_call, batch], state={"type": {"any_": [*TERMINAL_STATES]}}, expected_start_time=old))


def _runs(deployments: list[UUID], **conditions: object) -> FlowRunFilter:
    return FlowRunFilter.model_validate({"deployment_id": {"any_": deployments}, **conditions})


def find_deployment(client: SyncPrefectClient, entrypoint: str) -> DeploymentResponse | None:
    ours = DeploymentFilter.model_validate({"name": {"any_": [NAME]}, "tags": {"all_": [TAG]}})
    found = client.read_deployments(deployment_filter=ours)
    return next((deployment for deployment in found if deployment.entrypoint == entrypoint), None)


def _deployment(client: SyncPrefectClient, entrypoint: str) -> DeploymentResponse:
    if deployment := find_deployment(client, entrypoint):
        return deployment
    raise InputError("The fleet is not deployed. Run `slowwave deploy --fleet` with a work pool's name or --local.")
