"""What lets a quiet dream be skipped, and one deployment serve every workspace."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "v0006"
down_revision = "v0005"


def upgrade() -> None:
    op.create_table(
        "rests",
        sa.Column("scope_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("run_id", sa.Text(collation="C"), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("inputs", sa.Text(), nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["scope_id"], ["workspaces.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("scope_id"),
    )
    op.create_table(
        "turns",
        sa.Column("scope_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("terms", sa.Text()),
        sa.Column("next_at", sa.DateTime(timezone=True)),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
        sa.Column("failed_in", sa.Text()),
        sa.ForeignKeyConstraint(["scope_id"], ["workspaces.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("scope_id"),
    )
    op.create_index(
        "turns_waiting", "turns", ["tries", "due_at", "scope_id"], postgresql_where=sa.text("due_at IS NOT NULL")
    )
    op.create_table(
        "fleet",
        sa.Column("id", sa.Boolean(), nullable=False),
        sa.Column("work_pool", JSONB()),
        sa.Column("overrides", JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("runs_by_number", "runs", ["workspace_id", "number"])
