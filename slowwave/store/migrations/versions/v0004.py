"""The editor's verdicts."""

import sqlalchemy as sa
from alembic import op

revision = "v0004"
down_revision = "v0003"


def upgrade() -> None:
    op.create_table(
        "edits",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("memory_id", sa.Text(collation="C"), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("other_id", sa.Text(collation="C")),
        sa.Column("wording", sa.Text()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("body_hash", sa.Text(collation="C"), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(collation="C")),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id", "memory_id"], ["memories.workspace_id", "memories.id"]),
        sa.PrimaryKeyConstraint("workspace_id", "memory_id", "number"),
    )
    op.create_index("edits_by_number", "edits", ["workspace_id", "number"])
