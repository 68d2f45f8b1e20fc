"""A memory records each time that an application stated it, with that application's metadata."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "v0012"
down_revision = "v0011"


def upgrade() -> None:
    op.create_table(
        "occurrences",
        sa.Column("workspace_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("memory_id", sa.Text(collation="C"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("metadata", JSONB(), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id", "memory_id"], ["memories.workspace_id", "memories.id"]),
    )
