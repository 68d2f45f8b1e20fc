"""Which deployments should exist: those of prefect.yaml, and a fleet's own or a nightly dream for each workspace."""

import pkgutil
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any, cast

import yaml
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType

from slowwave import cron
from slowwave.owner.health.schedule import WorkPool
from slowwave.policy import Policy
from slowwave.scheduling.prefect import fleet
from slowwave.scheduling.prefect.labels import DISABLED_TAG, label_of, tags_of
from slowwave.store.workspaces import Registration

NIGHTLY = "-nightly"
"""The suffix in the name of each workspace's own deployment."""


@dataclass(frozen=True)
class Wanted:
    """A deployment as it should be. Two that are equal need not be applied again."""

    entrypoint: str
    name: str
    description: str
    tags: list[str]
    environment: dict[str, str]
    pool: WorkPool | None
    parameters: dict[str, Any] = field(default_factory=dict)
    schedules: list[CronSchedule] = field(default_factory=list)
    disabled: bool = False

    @property
    def full_name(self) -> str:
        return f"{pkgutil.resolve_name(self.entrypoint).name}/{self.name}"

    def deployment(self, *, active: bool, paused: bool) -> RunnerDeployment:
        """Build Prefect's deployment. `active` and `paused` are its two switches, as a person left them."""
        deployment = pkgutil.resolve_name(self.entrypoint).to_deployment(
            self.name,
            description=self.description,
            tags=[*self.tags, DISABLED_TAG] if self.disabled and not paused else self.tags,
            parameters=self.parameters,
            schedules=[DeploymentScheduleCreate(schedule=schedule, active=active) for schedule in self.schedules],
            paused=paused or self.disabled,
            work_pool_name=self.pool.name if self.pool else None,
            job_variables={"env": self.environment} if self.pool else None,
            entrypoint_type=EntrypointType.MODULE_PATH,
            _sync=True,
        )
        return cast(RunnerDeployment, deployment)


def manual_deployments(pool: WorkPool | None) -> list[Wanted]:
    """Return the deployments of prefect.yaml. The first is the dream."""
    entries = yaml.safe_load(files(__package__).joinpath("prefect.yaml").read_text(encoding="utf-8"))["deployments"]
    # Only the block's name is stored; the worker looks its value up for each run.
    secret = pool and pool.database_secret
    credentials = {"SLOWWAVE_DATABASE_URL": f"{{{{ prefect.blocks.secret.{secret} }}}}"} if secret else {}
    return [
        Wanted(
            entry["entrypoint"],
            entry["name"],
            entry["description"],
            entry["tags"],
            entry["work_pool"]["job_variables"]["env"] | credentials,
            pool,
        )
        for entry in entries
    ]


def fleet_deployments(dream: Wanted) -> tuple[Wanted, Wanted, Wanted]:
    """Return the `roll-call`, `batch` and `dream` deployments. Quarter hours suit every time zone's offset from UTC."""
    return (
        replace(
            dream,
            entrypoint=fleet.ROLL_CALL,
            name=fleet.NAME,
            description="Finds the workspaces whose dream is due. Switch the whole fleet off or on here.",
            schedules=[CronSchedule(cron="*/15 * * * *", timezone="UTC")],
        ),
        replace(
            dream,
            entrypoint=fleet.BATCH,
            name=fleet.NAME,
            description="Runs the queued dreams. `roll-call/fleet` starts it.",
        ),
        replace(dream, name=fleet.NAME, description="The fleet's dreams, one run for each workspace that had work."),
    )


def nightly_name(workspace: Registration) -> str:
    return label_of(workspace.name) + NIGHTLY


def nightly_deployment(dream: Wanted, workspace: Registration, policy: Policy) -> Wanted:
    return replace(
        dream,
        name=nightly_name(workspace),
        description="Switch it off or on here. Its times come from the workspace's `slowwave.toml`.",
        tags=[*dream.tags, *tags_of(workspace)],
        parameters={"workspace": str(workspace.name)},
        schedules=[
            CronSchedule(cron=part.expression, day_or=part.day_or, timezone=policy.timezone)
            for part in cron.for_prefect(policy.schedule)
        ],
        disabled=not policy.enabled,
    )
