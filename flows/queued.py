"""Runs the dream flow for a job of the queue, in the worker's own process, since a new one costs more than a dream."""

from typing import cast

from prefect import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import Pause
from prefect.flow_engine import run_flow
from prefect.states import Pending

from slowwave.errors import RunFailedError, SlowwaveError
from slowwave.flows import nightly
from slowwave.owner.health.schedule import fleet_of, skip_due_dreams
from slowwave.results import RunResult
from slowwave.scheduling.prefect import fleet
from slowwave.scheduling.prefect.labels import TAG, tags_of
from slowwave.scheduling.prefect.privacy import disclosed
from slowwave.scheduling.prefect.switches import hiding_pauses
from slowwave.scheduling.queue import Job
from slowwave.store.access import open_database
from slowwave.store.store import Store

# Validation would turn the workspace's name into a plain string, which may also mean a folder.
_DREAM = nightly.dream.with_options(validate_parameters=False)


def dream(job: Job) -> RunResult | None:
    """Run the job's dream as a flow run of its own. Returns None if a person has paused or cancelled it in Prefect."""
    # The engine reads the flow run anew before the flow begins. Told of a deployment sooner, it would open a websocket
    # to watch for a pause, which costs half a second. The run looks for a pause itself, after each page.
    flow_run = _create_flow_run(job).model_copy(update={"deployment_id": None})
    try:
        with hiding_pauses(), disclosed():
            return cast(RunResult, run_flow(_DREAM, flow_run, {"workspace": job.workspace.name}))
    except Pause:  # Resume hands the flow run to its deployment's runner, so the queue is done with it.
        return None
    except RunFailedError as error:
        if error.result and error.result.status != "stopped":
            return error.result
    # A dream that stops and raises this error was cancelled. It is neither caught up nor overdue.
    with open_database() as connection:
        skip_due_dreams(Store(connection, job.workspace.id))
    if job.requested:
        raise SlowwaveError("The dream was cancelled in Prefect. Ask for it again.")
    return None


def _create_flow_run(job: Job) -> FlowRun:
    """Create the flow run as pending, so that no runner takes it. Only a deployment's run has the Retry button."""
    parameters, tags = {"workspace": str(job.workspace.name)}, [TAG, *tags_of(job.workspace)]
    with get_client(sync_client=True) as client, open_database() as connection:
        if deployment := fleet_of(connection) and fleet.find_deployment(client, fleet.DREAM):
            return client.create_flow_run_from_deployment(
                deployment.id, parameters=parameters, state=Pending(), tags=tags
            )
        return client.create_flow_run(_DREAM, parameters=parameters, state=Pending(), tags=tags)
