"""Keeping Prefect's deployments in step with the workspaces and their policies."""

from collections.abc import Callable
from datetime import UTC, datetime
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.client.schemas.sorting import DeploymentSort, FlowRunSort
from prefect.deployments.runner import DeploymentApplyError, RunnerDeployment
from prefect.states import Scheduled

from slowwave.deployments.catalogue import NIGHTLY, Wanted, manual_deployments, nightly_deployment
from slowwave.errors import FileError, InputError
from slowwave.health.schedule import WorkPool, missed_dream, set_work_pool
from slowwave.policy import Policy, load_policy
from slowwave.results import Notice
from slowwave.store import workspaces
from slowwave.store.connections import Connection
from slowwave.store.store import Store
from slowwave.store.workspaces import Entry
from slowwave.tasks.labels import CATCH_UP_TAG, TAG
from slowwave.text import one_line


class Keeper:
    """It applies a deployment only when that has changed, so it can be asked every few seconds."""

    def __init__(self, client: SyncPrefectClient, apply: Callable[[RunnerDeployment], UUID]) -> None:
        self.applied: dict[str, tuple[UUID, Wanted]] = {}
        """By FLOW/NAME."""
        self._client = client
        self._apply = apply
        self._existing: dict[UUID, DeploymentResponse] = {}

    def synchronise(self, connection: Connection, pool: WorkPool | None) -> list[Notice]:
        """One workspace's fault is a warning, and holds up no other."""
        added = [entry for entry in workspaces.all_known(connection) if entry.scheduled]
        manual = manual_deployments(pool)
        self._remove_all_but({manual[0].name, *(entry.name + NIGHTLY for entry in added)}, pool)
        for wanted in manual:
            self._ensure(wanted)
        warnings: list[Notice] = []
        for entry in added:
            store = Store(connection, entry.id)
            policy = self._policy_of(entry, warnings)
            try:
                changed = self._ensure(nightly_deployment(manual[0], entry.name, policy))
            except (ValueError, DeploymentApplyError) as error:
                message = one_line(f"{entry.name}: Prefect refuses its schedule. Correct slowwave.toml. {error}")
                warnings.append(Notice(code="schedule_refused", message=message))
                continue
            if changed:
                set_work_pool(store, pool)
                self._catch_up(changed, missed_dream(store, policy, datetime.now(UTC)) if policy.enabled else None)
        return warnings

    def _remove_all_but(self, names: set[str], pool: WorkPool | None) -> None:
        """One that moves between runner and work pool is made anew, so that the earlier owner lets go of it."""
        self._existing = {}
        for deployment in self._read_deployments():
            ours = deployment.name in names or deployment.name.endswith(NIGHTLY)
            if ours and (deployment.name not in names or deployment.work_pool_name != (pool and pool.name)):
                self._client.delete_deployment(deployment.id)
            else:
                self._existing[deployment.id] = deployment
        self.applied = {name: pair for name, pair in self.applied.items() if pair[0] in self._existing}

    def _read_deployments(self) -> list[DeploymentResponse]:
        tagged = DeploymentFilter.model_validate({"tags": {"all_": [TAG]}})
        found: list[DeploymentResponse] = []
        while page := self._client.read_deployments(
            deployment_filter=tagged, offset=len(found), sort=DeploymentSort.CREATED_DESC
        ):
            found += page
        return found

    def _ensure(self, wanted: Wanted) -> UUID | None:
        """Its id, if it had to be applied."""
        if (earlier := self.applied.get(wanted.full_name)) and earlier[1] == wanted:
            return None
        id = self._apply(wanted.deployment())
        self.applied[wanted.full_name] = id, wanted
        return id

    def _policy_of(self, entry: Entry, warnings: list[Notice]) -> Policy:
        """One that cannot be read keeps its earlier schedule, so that its dream fails loudly and on time."""
        try:
            if entry.folder is None or entry.folder.is_dir():
                return load_policy(entry.folder)
            cause = f"{entry.folder} cannot be seen from this machine."
        except (InputError, FileError, OSError) as error:
            cause = one_line(str(error))
        policy = self._deployed_policy(entry) or Policy()
        message = f"{entry.name} keeps the schedule '{policy.schedule}' ({policy.timezone}): {cause}"
        warnings.append(Notice(code="schedule_unread", message=message))
        return policy

    def _deployed_policy(self, entry: Entry) -> Policy | None:
        for deployment in self._existing.values():
            if deployment.name == entry.name + NIGHTLY:
                for schedule in (found.schedule for found in deployment.schedules):
                    if isinstance(schedule, CronSchedule):
                        zone = schedule.timezone or "UTC"
                        return Policy.model_construct(
                            schedule=schedule.cron, timezone=zone, enabled=not deployment.paused
                        )
        return None

    def _catch_up(self, deployment_id: UUID, missed: datetime | None) -> None:
        """However many nights were missed, leave one dream waiting."""
        late = FlowRunFilter.model_validate(
            {
                "deployment_id": {"any_": [deployment_id]},
                "state": {"type": {"any_": ["SCHEDULED"]}},
                "expected_start_time": {"before_": datetime.now(UTC)},
            }
        )
        runs = self._client.read_flow_runs(flow_run_filter=late, sort=FlowRunSort.EXPECTED_START_TIME_DESC)
        waiting = [run for run in runs if (run.auto_scheduled or CATCH_UP_TAG in run.tags) and not run.run_count]
        for run in waiting[1:]:
            self._client.delete_flow_run(run.id)
        if missed and not waiting:
            self._client.create_flow_run_from_deployment(
                deployment_id, state=Scheduled(scheduled_time=missed), tags=[CATCH_UP_TAG]
            )
