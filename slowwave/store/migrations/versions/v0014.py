"""Conversations are stored as turns, with a cursor for each log of a host. A citation says who spoke."""

import sqlalchemy as sa
from alembic import op

revision = "v0014"
down_revision = "v0013"


def upgrade() -> None:
    op.create_table(
        "turns",
        sa.Column("workspace_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("memory_id", sa.Text(collation="C"), primary_key=True),
        sa.Column("conversation", sa.Text(collation="C"), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=False),
        sa.Column("voice", sa.Text()),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("unread", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id", "memory_id"], ["memories.workspace_id", "memories.id"]),
    )
    op.create_index("turns_by_conversation", "turns", ["workspace_id", "conversation", "number"])
    op.create_index("turns_unread", "turns", ["workspace_id", "day", "conversation"], postgresql_where="unread")
    op.create_index(
        "turns_in_quarantine", "turns", ["workspace_id", "conversation"], postgresql_where="voice = 'quarantine'"
    )
    op.create_table(
        "logs",
        sa.Column("workspace_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text(collation="C"), primary_key=True),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("position", sa.Text(), nullable=False),
        sa.Column("days_back", sa.Integer(), nullable=False),
    )
    op.create_index("memories_without_turns", "memories", ["workspace_id"], postgresql_where="origin <> 'turn'")
    op.add_column("citations", sa.Column("speaker", sa.Text()))
