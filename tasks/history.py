"""Prefect's own record of a workspace: its flow runs and their artifacts.

A server may be the user's own, so nothing is deleted that does not bear the workspace's tag.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import UUID

from prefect import get_client, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import TERMINAL_STATES, Artifact
from prefect.client.schemas.sorting import ArtifactSort, FlowRunSort
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound

from slowwave.runs.run import Run
from slowwave.store.workspaces import Entry
from slowwave.text import digest
from slowwave.transfer.pruning import recorded_flow_runs

_PAGE_SIZE = 100
_MOST_PRUNED = 1000


def tag_of(workspace: Entry) -> str:
    """Outlasts a new name, and, unlike the salt, is not shared with an imported copy."""
    return f"slowwave:{digest(str(workspace.folder or workspace.name))[:12]}"


def claim_flow_run(workspace: Entry) -> None:
    """Tag the current flow run as this workspace's. Call it before the run makes any artifact."""
    context = FlowRunContext.get()
    if context and (flow_run := context.flow_run) and (tag := tag_of(workspace)) not in flow_run.tags:
        flow_run.tags.append(tag)
        context.client.update_flow_run(flow_run.id, tags=flow_run.tags)


@task(name="prune flow runs", task_run_name="prune flow runs", cache_policy=NO_CACHE, persist_result=False)
def prune_flow_runs(run: Run) -> None:
    """Delete the ended flow runs whose time has passed, except those of runs that the store still keeps."""
    session = run.session
    # Prefect stamps its runs with the real time, whatever the clock of a replay says.
    cutoff = datetime.now(UTC) - timedelta(days=session.policy.history.keep_days)
    old = _runs_of(
        session.workspace,
        state={"type": {"any_": list(TERMINAL_STATES)}},
        expected_start_time={"before_": cutoff},
        id={"not_any_": recorded_flow_runs(session)},
    )
    pruned = 0
    with get_client(sync_client=True) as client:
        while pruned < _MOST_PRUNED and not run.stop_requested:
            page = client.read_flow_runs(
                flow_run_filter=old, sort=FlowRunSort.EXPECTED_START_TIME_ASC, limit=_PAGE_SIZE
            )
            if not page:
                break
            ids = [flow_run.id for flow_run in page]
            # Artifacts first: they outlive their flow run, and only through it can they be found.
            _delete_artifacts(client, _runs_of(session.workspace, id={"any_": ids}), lambda artifact: True)
            _delete_each(client.delete_flow_run, ids)
            pruned += len(ids)
    get_run_logger().info("Pruned %d flow runs.", pruned)


def delete_artifacts(workspace: Entry, chosen: Callable[[object], bool]) -> None:
    """Delete the workspace's artifacts whose data is chosen."""
    with get_client(sync_client=True) as client:
        _delete_artifacts(client, _runs_of(workspace), lambda artifact: chosen(artifact.data))


def _runs_of(workspace: Entry, **conditions: object) -> FlowRunFilter:
    return FlowRunFilter.model_validate({"tags": {"all_": [tag_of(workspace)]}, **conditions})


def _delete_artifacts(client: SyncPrefectClient, runs: FlowRunFilter, chosen: Callable[[Artifact], bool]) -> None:
    # Oldest first, so that the "latest" of a key never falls back on one that is about to go.
    found = sorted((artifact.created, artifact.id) for artifact in _artifacts(client, runs) if chosen(artifact))
    _delete_each(client.delete_artifact, [id for _, id in found])


def _artifacts(client: SyncPrefectClient, runs: FlowRunFilter) -> Iterator[Artifact]:
    for offset in count(step=_PAGE_SIZE):
        page = client.read_artifacts(flow_run_filter=runs, sort=ArtifactSort.ID_DESC, limit=_PAGE_SIZE, offset=offset)
        yield from page
        if len(page) < _PAGE_SIZE:
            return


def _delete_each(delete: Callable[[UUID], None], ids: list[UUID]) -> None:
    for id in ids:
        with suppress(ObjectNotFound):  # someone else was quicker
            delete(id)
