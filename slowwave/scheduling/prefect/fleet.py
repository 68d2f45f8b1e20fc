"""A fleet in Prefect: a task for each dream, the switch, and the flow runs of its two deployments."""

import math
import time
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from httpx import HTTPError
from prefect import State, get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import TERMINAL_STATES, StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.states import Completed, Failed
from prefect.utilities.annotations import quote

from slowwave.dream import Dream
from slowwave.errors import InputError, ServiceError, SlowwaveError
from slowwave.owner.health.checks import health_warnings
from slowwave.owner.health.schedule import save_fleet_switch
from slowwave.results import Notice, RunResult
from slowwave.scheduling import queue
from slowwave.scheduling.batch import Batch
from slowwave.scheduling.prefect.artifacts import delete_reports_of_secrets, report_of, show
from slowwave.scheduling.prefect.deliveries import summary
from slowwave.scheduling.prefect.history import prune, task_name
from slowwave.scheduling.prefect.labels import TAG, untagged_tasks
from slowwave.scheduling.prefect.notifications import conclude
from slowwave.scheduling.prefect.privacy import WITHHELD
from slowwave.scheduling.prefect.switches import is_switched_off, leave_one_waiting
from slowwave.scheduling.queue import Job
from slowwave.settings import Settings
from slowwave.store.access import open_database

NAME = "fleet"
"""The name of both deployments."""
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


def run_as_task(batch: Batch, job: Job) -> RunResult | None:
    """Run the job in a Prefect task named for its workspace, and return what `Batch.run` returns."""
    results: list[RunResult] = []
    with untagged_tasks():
        state = _dream(task_name(job.workspace), quote(batch), quote(job), quote(results), return_state=True)
    state.result(raise_on_failure=not results)  # A failed dream is a result. Any other failure is the batch's.
    return next(iter(results), None)


@task(name="dream", task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def _dream(name: str, batch: Batch, job: Job, results: list[RunResult]) -> State[Any]:
    health: list[Notice] = []

    def report(dream: Dream, result: RunResult) -> None:
        health.extend(health_warnings(dream.session))
        try:
            delete_reports_of_secrets(dream.session)
            if result.failed_pages:  # `forget` looks through every artifact, so the other dreams leave none.
                show(dream, result, report_of(dream, result))
        except (HTTPError, ServiceError) as error:  # The pages have committed, so this is not the run's failure.
            health.append(Notice(code="artifacts_failed", message=f"Prefect does not show this run as it is: {error}"))

    if (result := batch.run(job, report)) is None:
        return Completed(name="Passed", message="It needs no dream now, or a later task goes on with it.")
    results.append(conclude(result, batch.settings, health))
    if result.status == "completed":
        return Completed(message=f"Run {result.run_id}: {summary(result)}")
    if result.failed_pages:
        message = f"Run {result.run_id}: {summary(result)} To redo it: {result.failed_pages[0].command}"
    elif result.run_id:  # The cause may quote a memory, and `forget` does not look through a batch's logs.
        message = f"Run {result.run_id} ended early. {WITHHELD}"
    else:
        message = result.warnings[0].message if batch.settings.text_in_prefect else "`slowwave status` says why."
    return Failed(message=message, data=SlowwaveError(message))


def start_batches(settings: Settings, size: int, *, beyond: int = 0) -> int:
    """If the queue has more than `beyond` jobs, see that two batches wait for a worker. Returns how many it added.

    Each batch asks again as it starts, so their number grows until the workers are busy.
    """
    if size < 1:
        raise InputError(f"A batch cannot have {size} dreams. Give a size of 1 or more.")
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
    """Delete the fleet's old flow runs, and the `roll-call` runs that piled up while no worker was alive."""
    with get_client(sync_client=True) as client:
        roll_call, batch = (_deployment(client, entrypoint).id for entrypoint in (ROLL_CALL, BATCH))
        leave_one_waiting(client, roll_call)
        old = {"before_": datetime.now(UTC) - _KEPT}
        prune(client, _runs([roll_call, batch], state={"type": {"any_": [*TERMINAL_STATES]}}, expected_start_time=old))


def _runs(deployments: list[UUID], **conditions: object) -> FlowRunFilter:
    return FlowRunFilter.model_validate({"deployment_id": {"any_": deployments}, **conditions})


def _deployment(client: SyncPrefectClient, entrypoint: str) -> DeploymentResponse:
    ours = DeploymentFilter.model_validate({"name": {"any_": [NAME]}, "tags": {"all_": [TAG]}})
    for deployment in client.read_deployments(deployment_filter=ours):
        if deployment.entrypoint == entrypoint:
            return deployment
    raise InputError("The fleet is not deployed. Run `slowwave deploy --fleet` with a work pool's name or --local.")
