"""Reading from Prefect what a person has said there about each workspace's scheduled dreams."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import DeploymentSort

from slowwave.deployments.catalogue import nightly_name
from slowwave.health.schedule import Overrides, overrides, set_overrides
from slowwave.store import workspaces
from slowwave.store.connections import Connection
from slowwave.store.store import Store
from slowwave.tasks.history import every
from slowwave.tasks.labels import TAG
from slowwave.tasks.turns import cancelled_dreams, is_switched_off


def look_for_overrides(connection: Connection) -> None:
    with get_client(sync_client=True) as client:
        note_overrides(client, connection, read_deployments(client))


def read_deployments(client: SyncPrefectClient) -> list[DeploymentResponse]:
    tagged = DeploymentFilter.model_validate({"tags": {"all_": [TAG]}})
    return list(every(client.read_deployments, deployment_filter=tagged, sort=DeploymentSort.CREATED_DESC))


def note_overrides(client: SyncPrefectClient, connection: Connection, found: Sequence[DeploymentResponse]) -> None:
    """The store's copy serves while Prefect is down, and when a deployment has to be made anew."""
    deployments = {deployment.name: deployment for deployment in found}
    cancelled: defaultdict[str, list[FlowRun]] = defaultdict(list)
    for flow_run in cancelled_dreams(client):
        cancelled[str(flow_run.parameters.get("workspace"))].append(flow_run)
    for workspace in workspaces.all_known(connection):
        if deployment := deployments.get(nightly_name(workspace)):
            store = Store(connection, workspace.id)
            earlier = overrides(store)
            if (current := _as_of_now(earlier, is_switched_off(deployment), cancelled[workspace.name])) != earlier:
                set_overrides(store, current)


def _as_of_now(earlier: Overrides, switched_off: bool, cancelled: Sequence[FlowRun]) -> Overrides:
    now = datetime.now(UTC)
    excused, upcoming = [earlier.excused_until, now if earlier.switched_off and not switched_off else None], set()
    for flow_run in cancelled:
        if (due := flow_run.expected_start_time) and due > now:
            upcoming.add(due)
        else:  # It stood for every dream that had fallen due when it was cancelled.
            excused += [due, flow_run.state.timestamp if flow_run.state else None]
    return Overrides(
        switched_off=switched_off, excused_until=max(filter(None, excused), default=None), cancelled=sorted(upcoming)
    )
