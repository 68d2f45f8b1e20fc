"""Which deployments should exist: those of prefect.yaml, and a scheduled dream for each added workspace."""

import pkgutil
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any, cast

import yaml
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType

from slowwave.health.schedule import WorkPool
from slowwave.policy import Policy

NIGHTLY = "-nightly"
"""Ends the name of each workspace's own deployment."""


@dataclass(frozen=True)
class Wanted:
    entrypoint: str
    name: str
    description: str
    tags: list[str]
    environment: dict[str, str]
    pool: WorkPool | None
    parameters: dict[str, Any] = field(default_factory=dict)
    cron: str | None = None
    timezone: str | None = None
    paused: bool = False

    @property
    def full_name(self) -> str:
        return f"{self.entrypoint.rpartition('.')[2]}/{self.name}"

    def deployment(self) -> RunnerDeployment:
        schedule = CronSchedule(cron=self.cron, timezone=self.timezone) if self.cron else None
        deployment = pkgutil.resolve_name(self.entrypoint).to_deployment(
            self.name,
            description=self.description,
            tags=self.tags,
            parameters=self.parameters,
            schedules=[DeploymentScheduleCreate(schedule=schedule)] if schedule else [],
            paused=self.paused,
            work_pool_name=self.pool.name if self.pool else None,
            job_variables={"env": self.environment} if self.pool else None,
            entrypoint_type=EntrypointType.MODULE_PATH,
            _sync=True,
        )
        return cast(RunnerDeployment, deployment)


def manual_deployments(pool: WorkPool | None) -> list[Wanted]:
    """The dream comes first."""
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


def nightly_deployment(dream: Wanted, workspace: str, policy: Policy) -> Wanted:
    return replace(
        dream,
        name=workspace + NIGHTLY,
        description="Its schedule comes from the workspace's `slowwave.toml`; change it there.",
        tags=[*dream.tags, workspace],
        parameters={"workspace": workspace},
        cron=policy.schedule,
        timezone=policy.timezone,
        paused=not policy.enabled,
    )
