"""Handing the deployments to a work pool, or taking them back."""

from typing import cast
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound

from slowwave.deployments.automations import ensure_automations
from slowwave.deployments.sync import DeploymentSync
from slowwave.errors import InputError
from slowwave.owner.health.schedule import WorkPool, delete_fleet, deploy_fleet, set_work_pool
from slowwave.owner.health.status import Deployed
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.store import Store


def deploy(pool: WorkPool | None, *, as_fleet: bool) -> Deployed:
    """Create or update every deployment, for the work pool or, without one, for the local runner."""
    with get_client(sync_client=True) as client, open_database() as connection:
        if pool:
            _require(client, pool)
        # This is saved first, or a local runner would take the deployments back as they are made.
        with connection.transaction():
            if as_fleet:
                deploy_fleet(connection, pool)
            else:
                delete_fleet(connection)
                for workspace in workspaces.all_known(connection):
                    set_work_pool(Store(connection, workspace.id), pool if workspace.scheduled else None)
        ensure_automations(deployed=True)
        sync = DeploymentSync(client, apply)
        warnings = sync.synchronise(connection, pool)
    return Deployed(work_pool=pool.name if pool else None, deployments=list(sync.applied), warnings=warnings)


def apply(deployment: RunnerDeployment) -> UUID:
    return cast(UUID, deployment.apply())


def _require(client: SyncPrefectClient, pool: WorkPool) -> None:
    try:
        client.read_work_pool(pool.name)
    except ObjectNotFound:
        raise InputError(
            f"Prefect has no work pool '{pool.name}'. Create it with `prefect work-pool create --type process NAME`."
        ) from None
    try:
        if pool.database_secret:
            client.read_block_document_by_name(pool.database_secret, "secret", include_secrets=False)
    except ObjectNotFound:
        raise InputError(
            "Prefect has no Secret block of that name. Save the database's URL in one, and give the block's name."
        ) from None
