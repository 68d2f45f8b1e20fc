"""The tables about workspaces, as against those that hold one's data."""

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
    """Of one without a folder: the keys that were set."""


class TokenRow(Table, table=True):
    __tablename__ = "tokens"
    __table_args__ = (_gone_with_workspace(),)

    id: str = key_column(primary_key=True)
    digest: str = key_column(unique=True)
    scope_id: int | None
    """The workspace that it reaches; None for the operator's."""
    label: str = text_column()
    created_at: datetime = time_column()
    expires_at: datetime | None = time_column()


class QuietPeriodRow(Table, table=True):
    """How the last whole dream left a workspace."""

    __tablename__ = "quiet_periods"
    __table_args__ = (_gone_with_workspace(),)

    scope_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    run_id: str = key_column()
    revision: int = Field(sa_type=BigInteger)
    inputs: str = text_column()
    """A hash of all that it read outside the store."""
    since: datetime = time_column()
    until: datetime = time_column()


class JobRow(Table, table=True):
    __tablename__ = "jobs"
    __table_args__ = (
        _gone_with_workspace(),
        Index("jobs_waiting", "tries", "due_at", "scope_id", postgresql_where=text("due_at IS NOT NULL")),
    )

    scope_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    schedule_hash: str | None = text_column()
    """A hash of what `next_at` was worked out from."""
    next_at: datetime | None = time_column()
    due_at: datetime | None = time_column()
    """Set while it is in the queue."""
    tries: int
    ended_at: datetime | None = time_column()
    requested: bool
    """Whether a client of the HTTP server asked for the job."""
    retry_at: datetime | None = time_column()
    """After a failed try, the job is not taken again before this time."""
    error: dict[str, Any] | None = json_column()
    """Why the last job could not be carried out."""
    failed_in: str | None = text_column()
    """The batch's flow run."""


class FleetRow(Table, table=True):
    """There is one while a single deployment serves every workspace."""

    __tablename__ = "fleet"

    id: bool = Field(primary_key=True)
    work_pool: dict[str, Any] | None = json_column()
    pauses: dict[str, Any] = json_column()
