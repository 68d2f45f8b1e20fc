"""Keeping Prefect's deployments in step with the workspaces and their policies.

The policy decides when a workspace dreams. What a person switches off or cancels in Prefect is never set back.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import cast
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import DeploymentApplyError
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Scheduled

from slowwave.deployments.automations import ensure_automations
from slowwave.deployments.catalogue import (
    NIGHTLY,
    Wanted,
    fleet_deployments,
    manual_deployments,
    nightly_deployment,
    nightly_name,
)
from slowwave.deployments.pauses import copy_pauses, database_tag, fetch_pauses, own_deployments, read_deployments
from slowwave.errors import FileError, InputError
from slowwave.owner.health.checks import UNDEPLOYED_KEY
from slowwave.owner.health.schedule import (
    WorkPool,
    delete_fleet,
    deploy_fleet,
    fleet_of,
    missed_dream,
    own_pauses,
    save_deployment,
    set_work_pool,
)
from slowwave.owner.health.status import Deployed
from slowwave.policy import Policy
from slowwave.results import Notice
from slowwave.scheduling.prefect.fleet import NAME as FLEET
from slowwave.scheduling.prefect.labels import CATCH_UP_TAG, DISABLED_TAG
from slowwave.scheduling.prefect.switches import is_paused_by_hand, leave_one_waiting
from slowwave.settings import Settings, load_settings
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.connections import Connection
from slowwave.store.store import Store
from slowwave.store.workspaces import Registration
from slowwave.text import one_line


class DeploymentSync:
    """Creates, updates and deletes deployments. It applies only what has changed, so it can run every few seconds."""

    def __init__(self, client: SyncPrefectClient, runner: Runner | None = None) -> None:
        self.applied: dict[str, tuple[UUID, Wanted]] = {}
        """The deployments that this process has applied, by FLOW/NAME."""
        self._client = client
        self._runner = runner
        """The local runner, if this is its process. It takes the deployments that have no work pool."""
        self._existing: dict[tuple[str | None, str], DeploymentResponse] = {}
        """The deployments that Prefect has, by entrypoint and name."""
        self._taken: set[tuple[str | None, str]] = set()
        """The entrypoints and names of other databases' deployments, which are never changed."""

    def synchronise(self, connection: Connection, pool: WorkPool | None) -> list[Notice]:
        """Bring every deployment up to date. A fault in one workspace is returned as a warning, and stops no other."""
        everyones = read_deployments(self._client)
        found = own_deployments(everyones, connection)
        self._taken = {(d.entrypoint, d.name) for d in everyones} - {(d.entrypoint, d.name) for d in found}
        copy_pauses(self._client, connection, found)
        fleet, tag = fleet_of(connection), database_tag(connection)
        manual = [replace(wanted, tags=[*wanted.tags, tag]) for wanted in manual_deployments(pool)]
        added = [] if fleet else workspaces.all_added(connection)
        self._remove_all_but(found, {manual[0].name, *([FLEET] if fleet else map(nightly_name, added))}, pool)
        for wanted in manual:
            self._ensure(wanted)
        warnings: list[Notice] = []
        if fleet:
            roll_call, *others = fleet_deployments(manual[0])
            warnings += self._clashes(roll_call)
            for wanted in others:
                self._ensure(wanted)
            if changed := self._ensure(roll_call, active=not fleet.pauses.switched_off):
                self._catch_up(changed, None if fleet.pauses.switched_off else datetime.now(UTC))
        settings = load_settings()
        workspaces.find_hanging(added)
        for workspace in added:
            try:
                policy = _policy_of(workspace, settings, warnings)
                store = Store(connection, workspace.id)
                warnings += (clashes := self._clashes(replace(manual[0], name=nightly_name(workspace))))
                if bool(clashes) != bool(store.saved(UNDEPLOYED_KEY)):
                    store.save(UNDEPLOYED_KEY, clashes or None)
                self._ensure_nightly(manual[0], workspace, store, policy)
            except (ValueError, DeploymentApplyError) as error:
                message = one_line(f"{workspace.name}: Prefect refuses its schedule. Correct slowwave.toml. {error}")
                warnings.append(Notice(code="schedule_refused", message=message))
        return warnings

    def _clashes(self, wanted: Wanted) -> list[Notice]:
        """Return a warning if another database has a deployment of this name."""
        if (wanted.entrypoint, wanted.name) not in self._taken:
            return []
        message = (
            f"Another slowwave database has the deployment {wanted.full_name} on this Prefect server, so it starts no "
            "dream for this one. Use another name or another server, or delete that deployment if it is unused."
        )
        return [Notice(code="schedule_taken", message=message)]

    def _ensure_nightly(self, dream: Wanted, workspace: Registration, store: Store, policy: Policy | None) -> None:
        existing = self._existing.get((dream.entrypoint, nightly_name(workspace)))
        wanted = nightly_deployment(dream, workspace, policy or Policy())
        if policy is None and existing:  # Keep the earlier schedule, so that the dream fails on time.
            kept = _five_field_schedules(existing) or wanted.schedules
            wanted = replace(wanted, schedules=kept, disabled=DISABLED_TAG in existing.tags)
        if existing:
            self._set_times(existing, wanted.schedules)
        if changed := self._ensure(wanted, active=not own_pauses(store).switched_off):
            save_deployment(store, wanted.pool)
            missed = missed_dream(store, policy, datetime.now(UTC)) if policy and policy.enabled else None
            self._catch_up(changed, missed)

    def _remove_all_but(self, found: Sequence[DeploymentResponse], names: set[str], pool: WorkPool | None) -> None:
        """Delete unwanted deployments. One that moves to or from a work pool goes too, so that its runner drops it."""
        self._existing = {}
        for deployment in found:
            ours = deployment.name in names or deployment.name == FLEET or deployment.name.endswith(NIGHTLY)
            if ours and (deployment.name not in names or deployment.work_pool_name != (pool and pool.name)):
                self._client.delete_deployment(deployment.id)
            else:
                self._existing[deployment.entrypoint, deployment.name] = deployment
        ids = {deployment.id for deployment in self._existing.values()}
        self.applied = {name: pair for name, pair in self.applied.items() if pair[0] in ids}

    def _ensure(self, wanted: Wanted, *, active: bool = True) -> UUID | None:
        """Apply the deployment if it has changed, and then return its id. `active` sets a new one's schedules."""
        if (wanted.entrypoint, wanted.name) in self._taken:
            return None
        if (earlier := self.applied.get(wanted.full_name)) and earlier[1] == wanted:
            return None
        existing = self._existing.get((wanted.entrypoint, wanted.name))
        deployment = wanted.deployment(active=active, paused=bool(existing and is_paused_by_hand(existing)))
        if existing:
            # Prefect would give the schedules new ids, and so schedule each cancelled run again.
            deployment.schedules = None
            deployment.model_fields_set.discard("schedules")
            # A schedule that a person has added needs the default parameters that they gave.
            deployment.parameters = wanted.parameters or existing.parameters
        runner = None if wanted.pool else self._runner
        id = cast(UUID, runner.add_deployment(deployment) if runner else deployment.apply())
        self.applied[wanted.full_name] = id, wanted
        return id

    def _set_times(self, existing: DeploymentResponse, wanted: Sequence[CronSchedule]) -> None:
        """Replace schedules that differ, and keep their switch. A schedule that was deleted comes back switched off."""
        found = [schedule.schedule for schedule in existing.schedules]
        if len(found) != len(wanted) or any(schedule not in found for schedule in wanted):
            active = any(schedule.active for schedule in existing.schedules)
            new = [DeploymentScheduleCreate(schedule=schedule, active=active) for schedule in wanted]
            self._client.create_deployment_schedules(existing.id, new)
            for earlier in existing.schedules:
                self._client.delete_deployment_schedule(existing.id, earlier.id)

    def _catch_up(self, deployment_id: UUID, missed: datetime | None) -> None:
        """However many nights were missed, leave one dream waiting."""
        if not leave_one_waiting(self._client, deployment_id) and missed:
            self._client.create_flow_run_from_deployment(
                deployment_id, state=Scheduled(scheduled_time=missed), tags=[CATCH_UP_TAG]
            )


def _policy_of(workspace: Registration, settings: Settings, warnings: list[Notice]) -> Policy | None:
    try:
        policy = workspace.policy(settings)
        if workspace.folder is None or workspace.folder.is_dir():
            return policy
        cause = f"{workspace.folder} cannot be seen from this machine."
    except (InputError, FileError, OSError) as error:
        cause = one_line(str(error))
    message = f"{workspace.name} keeps its earlier schedule, or the default one: {cause}"
    warnings.append(Notice(code="schedule_unread", message=message))
    return None


def _five_field_schedules(deployment: DeploymentResponse) -> list[CronSchedule]:
    """Return the deployment's cron schedules, except those with a sixth field, which may fire every second."""
    found = (schedule.schedule for schedule in deployment.schedules)
    return [schedule for schedule in found if isinstance(schedule, CronSchedule) and len(schedule.cron.split()) == 5]


def deploy(pool: WorkPool | None, *, as_fleet: bool) -> Deployed:
    """Create or update every deployment, for the work pool or, without one, for the local runner."""
    with get_client(sync_client=True) as client, open_database() as connection:
        if pool:
            _require(client, pool)
        if as_fleet:
            _require_no_other_fleet(client, connection)
        # A switch that was turned since the last look must outlast the deployment that has it.
        fetch_pauses(connection)
        # This is saved first, or a local runner would take the deployments back as they are made.
        with connection.transaction():
            if as_fleet:
                deploy_fleet(connection, pool)
            else:
                delete_fleet(connection)
                for workspace in workspaces.all_known(connection):
                    set_work_pool(Store(connection, workspace.id), pool if workspace.scheduled else None)
        ensure_automations(deployed=True)
        sync = DeploymentSync(client)
        warnings = sync.synchronise(connection, pool)
    return Deployed(work_pool=pool.name if pool else None, deployments=list(sync.applied), warnings=warnings)


def _require_no_other_fleet(client: SyncPrefectClient, connection: Connection) -> None:
    fleets = [deployment for deployment in read_deployments(client) if deployment.name == FLEET]
    if own_deployments(fleets, connection) != fleets:
        raise InputError(
            "Another slowwave database runs its fleet on this Prefect server. Use another server, or delete the "
            "deployments named 'fleet' if they are unused."
        )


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
