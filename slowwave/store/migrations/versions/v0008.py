"""Plain names for the tables of scheduling, and a queue that also holds the HTTP server's jobs."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "v0008"
down_revision = "v0007"

RENAMED_KEY = "replace({}::text, '\"excused_until\"', '\"skipped_until\"')::jsonb"


def upgrade() -> None:
    for old, new in (("rests", "quiet_periods"), ("turns", "jobs")):
        op.rename_table(old, new)
        for constraint in ("pkey", "scope_id_fkey"):
            op.execute(f"ALTER TABLE {new} RENAME CONSTRAINT {old}_{constraint} TO {new}_{constraint}")
    op.execute("ALTER INDEX turns_waiting RENAME TO jobs_waiting")
    op.alter_column("jobs", "terms", new_column_name="schedule_hash")
    op.add_column("jobs", sa.Column("retry_at", sa.DateTime(timezone=True)))
    op.add_column("jobs", sa.Column("error", JSONB()))
    op.add_column("jobs", sa.Column("requested", sa.Boolean()))
    # Outside a fleet, only the HTTP server has added jobs.
    op.execute("UPDATE jobs SET requested = due_at IS NOT NULL AND NOT EXISTS (SELECT FROM fleet)")
    op.alter_column("jobs", "requested", nullable=False)
    op.alter_column("fleet", "overrides", new_column_name="pauses")
    op.execute(f"UPDATE fleet SET pauses = {RENAMED_KEY.format('pauses')}")
    op.execute(f"UPDATE marks SET name = 'pauses', value = {RENAMED_KEY.format('value')} WHERE name = 'overrides'")
