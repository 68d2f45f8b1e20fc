"""The judge's grounds and the voice of each source, suggestions, and the owner's lessons."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "v0003"
down_revision = "v0002"

# What an owner decided before there were lessons. A rejection by `undo` says nothing about the line itself.
EARLIER_LESSONS = """
INSERT INTO lessons (workspace_id, memory_id, kind, at, withdrawn)
SELECT l.workspace_id, l.memory_id,
    CASE WHEN l.rejected THEN 'rejected' WHEN l.pinned THEN 'pinned' ELSE 'approved' END,
    coalesce(word.at, l.since), false
FROM lifecycle l
CROSS JOIN LATERAL (
    SELECT max(d.at) AS at
    FROM decisions d LEFT JOIN runs r ON (r.workspace_id, r.id) = (d.workspace_id, d.run_id)
    WHERE (d.workspace_id, d.memory_id) = (l.workspace_id, l.memory_id) AND CASE
        WHEN l.rejected THEN d.action = 'rejected' AND (d.run_id IS NULL OR r.verb = 'review')
        WHEN l.pinned THEN d.action = 'pinned'
        ELSE d.action = 'promoted' AND r.verb = 'review'
    END
) word
WHERE (l.rejected OR l.pinned OR l.promoted) AND (l.pinned OR word.at IS NOT NULL)
"""


def upgrade() -> None:
    op.add_column("sources", sa.Column("odds", sa.Float()))
    op.add_column("sources", sa.Column("grounds", postgresql.JSONB()))
    op.add_column("sources", sa.Column("headings", postgresql.JSONB()))
    op.add_column("sources", sa.Column("voice", sa.Text()))
    op.add_column("verdicts", sa.Column("suggestion", sa.Float()))
    op.create_table(
        "lessons",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("memory_id", sa.Text(collation="C"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id", "memory_id"], ["memories.workspace_id", "memories.id"]),
        sa.PrimaryKeyConstraint("workspace_id", "memory_id"),
    )
    op.execute(EARLIER_LESSONS)
