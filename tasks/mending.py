"""Bringing an earlier flow run up to date, once `retry` has redone pages of its run."""

from uuid import UUID

from prefect import get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Completed

from slowwave.runs import history
from slowwave.runs.run import Run
from slowwave.store.workspaces import Entry
from slowwave.tasks.artifacts import report_of, show
from slowwave.tasks.discretion import discreet
from slowwave.tasks.history import clear_artifacts, runs_of
from slowwave.tasks.paging import every

_FAILED = {"type": {"any_": ["FAILED"]}}


@task(
    name="update the earlier run", task_run_name="update the earlier run", cache_policy=NO_CACHE, persist_result=False
)
def update_earlier_run(run: Run, earlier_run: str) -> None:
    session = run.session
    with discreet(session.settings), get_client(sync_client=True) as client:
        result, recorded = history.recorded_result(session, history.resolve_run(session, earlier_run))
        ours = runs_of(session.workspace, id={"any_": [recorded] if recorded else []})
        for flow_run in client.read_flow_runs(flow_run_filter=ours):
            clear_artifacts(client, [flow_run.id])
            show(session, result, report_of(session, result), flow_run.id)
            if result.status == "completed" and flow_run.state and flow_run.state.is_failed():
                message = f"Its failed pages were redone by run {run.id}."
                client.set_flow_run_state(flow_run.id, Completed(message=message), force=True)
                complete_subflows(client, session.workspace, flow_run.id)


def complete_subflows(client: SyncPrefectClient, workspace: Entry, flow_run: UUID) -> None:
    """Of a run that has completed after all. The tasks of its failed pages keep the record of what happened."""
    failed = runs_of(workspace, parent_flow_run_id={"any_": [flow_run]}, state=_FAILED)
    for subflow in list(every(client.read_flow_runs, flow_run_filter=failed, sort=FlowRunSort.ID_DESC)):
        client.set_flow_run_state(subflow.id, Completed(message="Its work was redone."), force=True)
