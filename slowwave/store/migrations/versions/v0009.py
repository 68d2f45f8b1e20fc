"""The editor's entries, their citations, the record of what it has read, and its earlier verdicts in their memories."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "v0009"
down_revision = "v0008"

KEY = sa.Text(collation="C")

# A wording becomes its memory's text, and a verdict a cue. Run again, they also take back a verdict that has lapsed:
# one whose memory, or another in the same entry, has changed or was taken back.
FOLD_VERDICTS = (
    """
    UPDATE edits e SET original = coalesce(
        (SELECT max(original) FROM edits WHERE (workspace_id, memory_id) = (e.workspace_id, e.memory_id)), m.text
    )
    FROM memories m WHERE (m.workspace_id, m.id) = (e.workspace_id, e.memory_id) AND m.workspace_id = {workspace}
        AND e.wording IS NOT NULL AND e.original IS NULL AND e.body_hash = m.body_hash
    """,
    """
    WITH folded AS (
        SELECT m.workspace_id, m.id,
            CASE WHEN m.origin = 'hand' THEN m.text ELSE coalesce(verdict.wording, (
                SELECT max(original) FROM edits
                WHERE (workspace_id, memory_id, wording, body_hash) = (m.workspace_id, m.id, m.text, m.body_hash)
            ), m.text) END AS text,
            array_remove(
                ARRAY(SELECT cue FROM unnest(m.cues) cue WHERE NOT starts_with(cue, 'edited:'))
                    || ('edited:' || CASE verdict.action WHEN 'merge' THEN 'drop' ELSE verdict.action END),
                NULL
            ) AS cues
        FROM memories m LEFT JOIN LATERAL (
            SELECT e.action, e.wording FROM (
                SELECT * FROM edits WHERE (workspace_id, memory_id) = (m.workspace_id, m.id) AND state = 'applied'
                ORDER BY number DESC LIMIT 1
            ) e
            WHERE e.body_hash = m.body_hash AND e.action IN ('keep', 'merge', 'drop', 'hold') AND NOT EXISTS (
                SELECT FROM edits part
                JOIN memories pm ON (pm.workspace_id, pm.id) = (part.workspace_id, part.memory_id)
                JOIN lifecycle pl ON (pl.workspace_id, pl.memory_id) = (part.workspace_id, part.memory_id)
                WHERE (part.workspace_id, part.number) = (e.workspace_id, e.number) AND part.memory_id <> e.memory_id
                    AND e.action IN ('keep', 'merge')
                    AND (part.body_hash <> pm.body_hash OR pl.reason NOT IN ('stale', 'dangling', 'restated'))
                    AND NOT (part.action = 'keep' AND (
                        pm.origin = 'hand' OR coalesce(pl.reason, '') IN ('manual', 'invalid', 'superseded')
                    ))
            )
        ) verdict ON true
        WHERE m.workspace_id = {workspace} AND (m.workspace_id, m.id) IN (SELECT workspace_id, memory_id FROM edits)
    )
    UPDATE memories m SET text = folded.text, cues = folded.cues FROM folded
    WHERE (m.workspace_id, m.id) = (folded.workspace_id, folded.id) AND (m.text, m.cues) <> (folded.text, folded.cues)
    """,
)


def upgrade() -> None:
    op.add_column("edits", sa.Column("original", sa.Text()))
    for statement in FOLD_VERDICTS:
        op.execute(statement.format(workspace="m.workspace_id"))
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
