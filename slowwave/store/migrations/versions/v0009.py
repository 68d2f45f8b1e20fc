"""The editor's entries, their citations, and the record of what it has read."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "v0009"
down_revision = "v0008"

KEY = sa.Text(collation="C")


def upgrade() -> None:
    op.create_table(
        "entries",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("memory_id", KEY, nullable=False),
        sa.Column("section", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text()),
        sa.Column("importance", sa.Integer(), nullable=False),
        sa.Column("held", sa.Text()),
        sa.Column("doubt", sa.Text()),
        sa.Column("suspended", sa.Boolean(), nullable=False),
        sa.Column("replaces", ARRAY(sa.Text()), nullable=False),
        sa.Column("retiring", sa.Text()),
        sa.Column("reviewed_on", sa.Date()),
        sa.Column("run_id", KEY),
        sa.ForeignKeyConstraint(["workspace_id", "memory_id"], ["memories.workspace_id", "memories.id"]),
        sa.PrimaryKeyConstraint("workspace_id", "memory_id"),
    )
    op.create_table(
        "citations",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("memory_id", KEY, nullable=False),
        sa.Column("path", KEY, nullable=False),
        sa.Column("key", KEY, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("context", ARRAY(sa.Text()), nullable=False),
        sa.Column("voice", sa.Text()),
        sa.Column("stated_ids", ARRAY(sa.Text()), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id", "memory_id"], ["memories.workspace_id", "memories.id"]),
        sa.PrimaryKeyConstraint("workspace_id", "memory_id", "path", "key"),
    )
    op.create_table(
        "readings",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("path", KEY, nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.Column("keys", ARRAY(sa.Text()), nullable=False),
        sa.Column("stated_ids", ARRAY(sa.Text()), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "path"),
    )
