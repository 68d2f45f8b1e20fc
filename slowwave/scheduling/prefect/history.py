"""Prefect's own record of a workspace: its flow runs, with their logs and artifacts.

A server may be the user's own, so nothing is deleted that is not known to be the workspace's.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from uuid import UUID

from prefect import get_client, get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter, LogFilter, TaskRunFilter
from prefect.client.schemas.objects import TERMINAL_STATES, Artifact
from prefect.client.schemas.sorting import ArtifactSort, FlowRunSort, TaskRunSort
from prefect.exceptions import ObjectNotFound
from prefect.logging.handlers import APILogHandler

from slowwave.errors import ServiceError
from slowwave.services.processes import wait_until
from slowwave.store.runs.history import recorded_flow_runs
from slowwave.store.runs.run import Run
from slowwave.store.workspaces import UNKNOWN, Registration
from slowwave.text import digest

OWNER = "slowwave_workspace"
"""The key in an artifact's metadata that names its workspace. An artifact can outlive its tagged flow run."""

_MOST_PRUNED = 1000
_IDS_IN_A_QUERY = 1000
_SECONDS_FOR_LOGS_TO_GO = 60

Item = TypeVar("Item")


def tag_of(workspace: Registration) -> str:
    """Return the tag of the workspace's flow runs. It survives a rename or a move, and an imported copy has another."""
    return _tag_of_place(workspace) if workspace.id == UNKNOWN else _tag(workspace.salt, str(workspace.id))


def runs_of(workspace: Registration, **conditions: object) -> FlowRunFilter:
    return FlowRunFilter.model_validate({"tags": {"any_": _tags_of(workspace)}, **conditions})


def prune_flow_runs(run: Run, keep_days: int) -> None:
    """Delete the ended flow runs whose time has passed, except those of runs that the store still keeps."""
    # Prefect stamps its runs with the real time, whatever the clock of a replay says.
    cutoff = datetime.now(UTC) - timedelta(days=keep_days)
    old = runs_of(
        run.session.workspace,
        state={"type": {"any_": list(TERMINAL_STATES)}},
        expected_start_time={"before_": cutoff},
        id={"not_any_": recorded_flow_runs(run.session.store)},
    )
    with get_client(sync_client=True) as client:
        get_run_logger().info("Pruned %d flow runs.", prune(client, old, lambda: run.stop_requested))


def prune(client: SyncPrefectClient, old: FlowRunFilter, should_stop: Callable[[], bool] = lambda: False) -> int:
    pruned = 0
    while pruned < _MOST_PRUNED and not should_stop():
        page = client.read_flow_runs(flow_run_filter=old, sort=FlowRunSort.EXPECTED_START_TIME_ASC)
        if not (ids := [flow_run.id for flow_run in page][: _MOST_PRUNED - pruned]):
            break
        clear_artifacts(client, ids)
        delete_each(client.delete_flow_run, ids)
        pruned += len(ids)
    return pruned


def clear_artifacts(client: SyncPrefectClient, flow_runs: Collection[UUID]) -> None:
    _delete_artifacts(client, _artifacts(client, flow_run_id={"any_": list(flow_runs)}))


def delete_quotations(
    workspace: Registration, recorded: Collection[str], quotes: Callable[[object], bool], *, orphans_too: bool = True
) -> None:
    """Delete the workspace's artifacts that quote a text, and the flow runs whose logs do.

    Prefect can delete a log only with its flow run. `orphans_too` includes artifacts whose flow run was deleted.
    """
    with get_client(sync_client=True) as client:
        ours = _ids(client, runs_of(workspace))
        attached = (each for part in _in_parts(ours) for each in _artifacts(client, flow_run_id={"any_": part}))
        artifacts = _artifacts_of(client, workspace, ours, recorded) if orphans_too else attached
        _delete_artifacts(client, (artifact for artifact in artifacts if quotes(artifact.data)))
        # Only warnings and errors have ever held more than counts and ids.
        logs = (every(client.read_logs, log_filter=part) for part in _log_filters(ours, logging.WARNING))
        _delete_flow_runs(client, {log.flow_run_id for part in logs for log in part if quotes(log.message)})


def delete_history(workspace: Registration, recorded: Collection[str]) -> None:
    with get_client(sync_client=True) as client:
        ours = _ids(client, runs_of(workspace))
        _delete_artifacts(client, _artifacts_of(client, workspace, ours, recorded))
        _delete_flow_runs(client, ours)
        # The batches of an earlier release, which are kept for a month, have a task of this name.
        in_batches = TaskRunFilter.model_validate({"name": {"any_": [f"dream {workspace.name} ({tag_of(workspace)})"]}})
        found = every(client.read_task_runs, task_run_filter=in_batches, sort=TaskRunSort.ID_DESC)
        delete_each(client.delete_task_run, [each.id for each in found])


def _tag(*parts: str) -> str:
    return f"slowwave:{digest(*parts)[:12]}"


def _tag_of_place(workspace: Registration) -> str:
    return _tag(str(workspace.folder or workspace.name))


def _tags_of(workspace: Registration) -> list[str]:
    """Return both of the workspace's tags. Dry runs from before it had an id are tagged by its folder or name."""
    return [tag_of(workspace), _tag_of_place(workspace)]


def _ids(client: SyncPrefectClient, runs: FlowRunFilter) -> set[UUID]:
    return {flow_run.id for flow_run in every(client.read_flow_runs, flow_run_filter=runs, sort=FlowRunSort.ID_DESC)}


def _artifacts_of(
    client: SyncPrefectClient, workspace: Registration, ours: set[UUID], recorded: Collection[str]
) -> Iterator[Artifact]:
    """Yield the workspace's artifacts. Prefect cannot search by metadata, so this reads all that the server has."""
    # An imported copy has recorded the original's flow runs too, so only those that are gone count as its own.
    gone = set(map(UUID, recorded)) - ours
    for part in _in_parts(gone):
        gone -= _ids(client, FlowRunFilter.model_validate({"id": {"any_": part}}))
    tags = _tags_of(workspace)
    for artifact in _artifacts(client, type={"any_": ["markdown", "table", "progress"]}):
        owner = (artifact.metadata_ or {}).get(OWNER)
        if owner in tags or artifact.flow_run_id in ours or (owner is None and artifact.flow_run_id in gone):
            yield artifact


def _artifacts(client: SyncPrefectClient, **conditions: object) -> Iterator[Artifact]:
    return every(
        client.read_artifacts, artifact_filter=ArtifactFilter.model_validate(conditions), sort=ArtifactSort.ID_DESC
    )


def _delete_artifacts(client: SyncPrefectClient, artifacts: Iterable[Artifact]) -> None:
    delete_each(client.delete_artifact, [artifact.id for artifact in artifacts])


def _delete_flow_runs(client: SyncPrefectClient, ids: Collection[UUID | None]) -> None:
    """Delete the flow runs, and wait for their logs to go. The server deletes those later, and `down` may stop it."""
    APILogHandler().flush()  # Otherwise, logs that this process has yet to send would arrive after the deletion.
    doomed = set(filter(None, ids))
    clearing = list(_log_filters(doomed, logging.NOTSET))
    for part in _in_parts(doomed):
        clear_artifacts(client, part)
    delete_each(client.delete_flow_run, doomed)
    if not wait_until(lambda: not any(client.read_logs(part, limit=1) for part in clearing), _SECONDS_FOR_LOGS_TO_GO):
        raise ServiceError("Prefect has not yet deleted the logs of the flow runs that were deleted.")


def _log_filters(flow_runs: Collection[UUID], level: int) -> Iterator[LogFilter]:
    for part in _in_parts(flow_runs):
        yield LogFilter.model_validate({"flow_run_id": {"any_": part}, "level": {"ge_": level}})


def _in_parts(ids: Collection[UUID]) -> list[list[UUID]]:
    listed = list(ids)
    return [listed[start : start + _IDS_IN_A_QUERY] for start in range(0, len(listed), _IDS_IN_A_QUERY)]


def delete_each(delete: Callable[[UUID], None], ids: Iterable[UUID]) -> None:
    for id in ids:
        with suppress(ObjectNotFound):  # Another process has deleted it.
            delete(id)


def every(read: Callable[..., Sequence[Item]], **query: Any) -> Iterator[Item]:
    """Yield the items of every page of a query, at the server's own page size. Delete nothing while reading."""
    offset = 0
    while page := read(offset=offset, **query):
        yield from page
        offset += len(page)
