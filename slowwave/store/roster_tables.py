"""The tables that list and schedule the workspaces. A workspace's own data is in `tables.py`."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKeyConstraint, Index, text
from sqlmodel import Field

from slowwave.store.columns import Table, json_column, key_column, text_column, time_column


def _gone_with_workspace() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["scope_id"], ["workspaces.id"], ondelete="CASCADE")


class WorkspaceRow(Table, table=True):
    __tablename__ = "workspaces"

    id: int = Field(primary_key=True)
    name: str = key_column(unique=True)
    folder: str | None = key_column(unique=True)
    scheduled: bool
    salt: str = text_column()
    """Makes the ids of memories from notes the same in a dry run and a real one, yet this workspace's own."""
    revision: int = Field(sa_type=BigInteger)
    """Grows with every transaction that changes the workspace."""
    created_at: datetime = time_column()
    policy: dict[str, Any] | None = json_column()
    """The policy keys that were set, for a workspace without a folder."""


class TokenRow(Table, table=True):
    __tablename__ = "tokens"
    __table_args__ = (_gone_with_workspace(),)

    id: str = key_column(primary_key=True)
    digest: str = key_column(unique=True)
    scope_id: int | None
    """The workspace that the token gives access to, or None for an operator's token."""
    label: str = text_column()
    created_at: datetime = time_column()
    expires_at: datetime | None = time_column()


class QuietPeriodRow(Table, table=True):
    """The state in which the last whole dream left a workspace. While it lasts, further dreams are quiet."""

    __tablename__ = "quiet_periods"
    __table_args__ = (_gone_with_workspace(),)

    scope_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    run_id: str = key_column()
    revision: int = Field(sa_type=BigInteger)
    inputs: str = text_column()
    """A hash of all that the dream read outside the store."""
    since: datetime = time_column()
    until: datetime = time_column()


class JobRow(Table, table=True):
    """A workspace's place in the queue, and the outcome of its last job. The row stays between jobs."""

    __tablename__ = "jobs"
    __table_args__ = (
        _gone_with_workspace(),
        Index("jobs_waiting", "tries", "due_at", "scope_id", postgresql_where=text("due_at IS NOT NULL")),
    )

    scope_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    schedule_hash: str | None = text_column()
    """A hash of what `next_at` was worked out from."""
    next_at: datetime | None = time_column()
    """When the next scheduled dream falls due, in a fleet."""
    due_at: datetime | None = time_column()
    """When the job fell due, or None if the workspace has no job in the queue."""
    tries: int
    ended_at: datetime | None = time_column()
    requested: bool
    """Whether a client of the HTTP server asked for the job."""
    retry_at: datetime | None = time_column()
    """After a failed try, the job is not taken again before this time."""
    error: dict[str, Any] | None = json_column()
    """Why the last job could not be carried out."""


class FleetRow(Table, table=True):
    """This table has one row while the workspaces are deployed as a fleet, and none otherwise."""

    __tablename__ = "fleet"

    id: bool = Field(primary_key=True)
    work_pool: dict[str, Any] | None = json_column()
    pauses: dict[str, Any] = json_column()


class InstallationRow(Table, table=True):
    """This table has one row. Its id tells this database's deployments from others on the same Prefect server."""

    __tablename__ = "installation"

    id: str = key_column(primary_key=True)
