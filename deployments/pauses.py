"""Copying from Prefect to the store which scheduled dreams a person has switched off or cancelled."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import DeploymentSort
from prefect.exceptions import ObjectNotFound

from slowwave.deployments.catalogue import NIGHTLY, nightly_name
from slowwave.owner.health.schedule import Pauses, own_pauses, save_fleet_switch, save_pauses
from slowwave.scheduling.prefect.fleet import ROLL_CALL
from slowwave.scheduling.prefect.history import every
from slowwave.scheduling.prefect.labels import DATABASE_TAG, TAG
from slowwave.scheduling.prefect.switches import cancelled_dreams, is_paused_by_hand, is_switched_off
from slowwave.settings import load_settings
from slowwave.store import workspaces
from slowwave.store.connections import Connection
from slowwave.store.store import Store
from slowwave.store.workspaces import Registration


def fetch_pauses(connection: Connection) -> None:
    with get_client(sync_client=True) as client:
        copy_pauses(client, connection, own_deployments(read_deployments(client), connection))


def set_switch(connection: Connection, workspace: Registration, *, on: bool) -> None:
    """Switch the workspace's own deployment on or off, if it has one."""
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        deployment = client.read_deployment_by_name(f"dream/{nightly_name(workspace)}")
        if not own_deployments([deployment], connection):
            return
        for schedule in deployment.schedules:
            client.update_deployment_schedule(deployment.id, schedule.id, active=on)
        if on and is_paused_by_hand(deployment):
            client.resume_deployment(deployment.id)


def read_deployments(client: SyncPrefectClient) -> list[DeploymentResponse]:
    tagged = DeploymentFilter.model_validate({"tags": {"all_": [TAG]}})
    return list(every(client.read_deployments, deployment_filter=tagged, sort=DeploymentSort.CREATED_DESC))


def database_tag(connection: Connection) -> str:
    """Return the tag that marks the deployments of this database."""
    (row,) = connection.execute("SELECT id FROM installation").fetchall()
    return f"{DATABASE_TAG}{row['id']}"


def own_deployments(found: Sequence[DeploymentResponse], connection: Connection) -> list[DeploymentResponse]:
    """Return the deployments that no other database has marked. The local server serves only one at a time."""
    if not load_settings().prefect_api_url:
        return list(found)
    own = database_tag(connection)
    return [each for each in found if all(tag == own or not tag.startswith(DATABASE_TAG) for tag in each.tags)]


def copy_pauses(client: SyncPrefectClient, connection: Connection, found: Sequence[DeploymentResponse]) -> None:
    """Save the deployments' pauses in the store, for when Prefect is down or a deployment has to be made anew."""
    if roll_call := next((deployment for deployment in found if deployment.entrypoint == ROLL_CALL), None):
        save_fleet_switch(connection, off=is_switched_off(roll_call))
    if not (deployments := {deployment.name: deployment for deployment in found if deployment.name.endswith(NIGHTLY)}):
        return
    cancelled: defaultdict[str, list[FlowRun]] = defaultdict(list)
    for flow_run in cancelled_dreams(client):
        cancelled[str(flow_run.parameters.get("workspace"))].append(flow_run)
    for workspace in workspaces.all_known(connection):
        if deployment := deployments.get(nightly_name(workspace)):
            store = Store(connection, workspace.id)
            earlier = own_pauses(store)
            if (current := _as_of_now(earlier, is_switched_off(deployment), cancelled[workspace.name])) != earlier:
                save_pauses(store, current)


def _as_of_now(earlier: Pauses, switched_off: bool, cancelled: Sequence[FlowRun]) -> Pauses:
    now = datetime.now(UTC)
    skipped, upcoming = [earlier.switched(off=switched_off).skipped_until], set()
    for flow_run in cancelled:
        if (due := flow_run.expected_start_time) and due > now:
            upcoming.add(due)
        else:  # This run stood for every dream that had fallen due when it was cancelled.
            skipped += [due, flow_run.state.timestamp if flow_run.state else None]
    return Pauses(
        switched_off=switched_off, skipped_until=max(filter(None, skipped), default=None), cancelled=sorted(upcoming)
    )
