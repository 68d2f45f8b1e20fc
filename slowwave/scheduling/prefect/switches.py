"""Reading what a person has switched off, paused or cancelled in Prefect, so that such runs are skipped or stopped."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import State, get_client, runtime
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound, Pause
from prefect.states import Suspended

from slowwave.owner.health.schedule import save_runner_seen, wait_for_workspace
from slowwave.scheduling.prefect.history import delete_each, every
from slowwave.scheduling.prefect.labels import CATCH_UP_TAG, DISABLED_TAG, TAG
from slowwave.store.store import Store

_CANCELLED = {"type": {"any_": [StateType.CANCELLING, StateType.CANCELLED]}}


def is_deployed() -> bool:
    context = FlowRunContext.get()
    return bool(context and context.flow_run and context.flow_run.deployment_id)


def reason_to_skip(store: Store, verb: str) -> str | None:
    """Return why a deployment's run should be skipped, or None. It first waits until the workspace is free."""
    context = FlowRunContext.get()
    if context is None or (flow_run := context.flow_run) is None or flow_run.deployment_id is None:
        return None
    unattended = is_automatic(flow_run, runs_so_far=1)
    save_runner_seen(store)
    due = flow_run.expected_start_time if unattended and verb == "dream" else None
    if not wait_for_workspace(store, due):
        return "Another dream has done this one's work."
    return _switched_off_or_cancelled(flow_run.deployment_id, flow_run, verb) if unattended else None


def _switched_off_or_cancelled(deployment_id: UUID, flow_run: FlowRun, verb: str) -> str | None:
    with get_client(sync_client=True) as client:
        # Prefect leaves a run that is already late in place when its schedule is switched off.
        with suppress(ObjectNotFound):  # The deployment has just moved to a work pool, or from one.
            if is_switched_off(client.read_deployment(deployment_id)):
                return "Its schedule was switched off."
        # A schedule that was made anew does not know what was cancelled under the earlier one.
        this = flow_run.expected_start_time, flow_run.parameters
        if verb == "dream" and this in ((run.expected_start_time, run.parameters) for run in cancelled_dreams(client)):
            return "The dream for this time was cancelled."
    return None


def is_automatic(flow_run: FlowRun, runs_so_far: int = 0) -> bool:
    """Whether a schedule or a catch-up made the run, and no person has started or retried it."""
    return (flow_run.auto_scheduled or CATCH_UP_TAG in flow_run.tags) and flow_run.run_count <= runs_so_far


def is_paused_by_hand(deployment: DeploymentResponse) -> bool:
    return deployment.paused and DISABLED_TAG not in deployment.tags


def is_switched_off(deployment: DeploymentResponse) -> bool:
    """Whether a person has paused the deployment, or has switched off or deleted its schedule."""
    return is_paused_by_hand(deployment) or not any(schedule.active for schedule in deployment.schedules)


def cancelled_dreams(client: SyncPrefectClient) -> Iterator[FlowRun]:
    found = every(
        client.read_flow_runs,
        flow_filter=FlowFilter.model_validate({"name": {"any_": ["dream"]}}),
        flow_run_filter=FlowRunFilter.model_validate({"tags": {"all_": [TAG]}, "state": _CANCELLED}),
        sort=FlowRunSort.ID_DESC,
    )
    return (flow_run for flow_run in found if not flow_run.parameters.get("dry_run"))


def leave_one_waiting(client: SyncPrefectClient, deployment_id: UUID) -> bool:
    """Delete all but the newest of the deployment's late scheduled runs. Returns False if there is none."""
    late = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": [deployment_id]},
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "expected_start_time": {"before_": datetime.now(UTC)},
        }
    )
    runs = every(client.read_flow_runs, flow_run_filter=late, sort=FlowRunSort.EXPECTED_START_TIME_DESC)
    waiting = list(filter(is_automatic, runs))
    delete_each(client.delete_flow_run, [run.id for run in waiting[1:]])
    return bool(waiting)


def halted_state(flow_run_id: str | None) -> State[Any] | None:
    """Return the flow run's state if a person has paused or cancelled it."""
    halted = {"type": {"any_": [StateType.PAUSED, StateType.CANCELLING, StateType.CANCELLED]}}
    query = FlowRunFilter.model_validate({"id": {"any_": [flow_run_id]}, "state": halted})
    with get_client(sync_client=True) as client:
        return next((flow_run.state for flow_run in client.read_flow_runs(flow_run_filter=query)), None)


@contextmanager
def hiding_pauses() -> Iterator[None]:
    """Keep a pause of the current flow run from the tasks and flows within the block, and theirs from it.

    Prefect would raise it at the start of the next task, and so break a run off before it has recorded its end.
    """
    context, field = FlowRunContext.get(), "flow_run_suspension_request"
    with context.model_copy(update={field: type(getattr(context, field))()}) if context else nullcontext():
        yield


def leave_if_paused(halted: State[Any]) -> None:
    """If the current flow run was halted by a pause, leave it without a final state, so that Resume can continue it."""
    if not halted.is_paused():
        return
    id = runtime.flow_run.get_id()
    if (state := halted_state(id)) and state.is_paused():
        # Heartbeats went on while the page finished. Unless an event follows the last, the run is taken for dead.
        message = "Paused after a page. Resume goes on from there."
        with get_client(sync_client=True) as client:
            again: State[Any] = Suspended(message=message, pause_expiration_time=state.state_details.pause_timeout)
            client.set_flow_run_state(UUID(id), again, force=True)
    raise Pause(state=halted)
