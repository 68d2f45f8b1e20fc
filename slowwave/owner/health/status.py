"""The results of `status`, `up` and `deploy`."""

from datetime import datetime

from pydantic import Field

from slowwave.results import FailedPage, Notice, Result, WorkspaceInfo


class Budget(Result):
    """The size of the whole target file, in the unit in which it is nearest to its limit."""

    unit: str
    """The unit is chars, lines or bytes."""
    used: int
    limit: int


class Connection(Result):
    """The signs that a connected host and slowwave are working together."""

    host: str
    notes_read: int
    last_recall: datetime | None
    recalls_waiting: int
    """Searches and reads that the plugin has recorded, and the next dream will count."""
    context_loaded: datetime | None
    """When the plugin last put the context into a prompt."""


class WorkspaceStatus(WorkspaceInfo):
    enabled: bool | None = None
    """None if its policy cannot be read."""
    switched_off: bool = False
    """Whether a person has paused it, or switched its schedule off in Prefect."""
    work_pool: str | None = None
    needs_runner: bool = False
    """Whether its next dream depends on the runner of `slowwave up`, and not on a work pool or your own cron."""
    last_success: datetime | None = None
    """When its latest completed dream ended."""
    next_run: datetime | None = None
    failed_pages: list[FailedPage] = Field(default_factory=list)
    budget: Budget | None = None
    connection: Connection | None = None
    """None unless `connect` set it up."""
    counts: dict[str, int] = Field(default_factory=dict)
    warnings: list[Notice]


class FleetStatus(Result):
    work_pool: str | None
    switched_off: bool
    workspaces: int
    waiting: int
    """Jobs in the queue, including those that are running."""
    failed: int
    """Workspaces whose last job failed, and that have completed no dream since."""


class Status(Result):
    database_url: str
    prefect_api_url: str
    ui_url: str
    login: str | None
    """How to log in to the local UI."""
    prefect_running: bool
    runner_running: bool
    server_url: str | None = None
    """The address of the HTTP server, while it runs."""
    sign_in_url: str | None = None
    """A link that signs the operator in to the review page once. Only `up` returns it."""
    fleet: FleetStatus | None = None
    workspaces: list[WorkspaceStatus]
    warnings: list[Notice]
    """The warnings about the services and about every workspace."""


class Deployed(Result):
    work_pool: str | None
    """The work pool's name, or None for the local runner."""
    deployments: list[str]
    warnings: list[Notice]
