"""The first schema."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import VECTOR
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "v0001"
down_revision = None

KEY = sa.Text(collation="C")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "decisions",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("memory_id", KEY, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("action", KEY, nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("run_id", KEY),
        sa.Column("at", TIME, nullable=False),
        sa.Column("before", JSONB()),
        sa.PrimaryKeyConstraint("workspace_id", "memory_id", "revision", "action"),
    )
    op.create_index("decisions_by_run", "decisions", ["workspace_id", "run_id", "action"])
    op.create_table(
        "notes",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("path", KEY, nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "path"),
    )
    op.create_table(
        "pages",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("run_id", KEY, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("ids", ARRAY(sa.Text()), nullable=False),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("workspace_id", "run_id", "number"),
    )
    op.create_index("pages_failed", "pages", ["workspace_id", "run_id"], postgresql_where=sa.text("status = 'failed'"))
    op.create_table(
        "pair_keys",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", KEY, nullable=False),
        sa.Column("memory_id", KEY, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "key", "memory_id"),
    )
    op.create_table(
        "pairs",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("earlier_id", KEY, nullable=False),
        sa.Column("later_id", KEY, nullable=False),
        sa.Column("relation", sa.Text(), nullable=False),
        sa.Column("dismissed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "earlier_id", "later_id"),
    )
    op.create_index("pairs_by_later", "pairs", ["workspace_id", "later_id"])
    op.create_table(
        "receipts",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", KEY, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("memory_id", KEY),
        sa.PrimaryKeyConstraint("workspace_id", "key"),
    )
    op.create_index("receipts_by_age", "receipts", ["workspace_id", "at"])
    op.create_table(
        "refusals",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("path", KEY, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("start_line", sa.Integer(), nullable=False),
        sa.Column("end_line", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("excerpt", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "path", "position"),
    )
    op.create_table(
        "runs",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", KEY, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("verb", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("flow_run_id", sa.Text()),
        sa.Column("started_at", TIME, nullable=False),
        sa.Column("finished_at", TIME),
        sa.Column("finished_stages", ARRAY(sa.Text()), nullable=False),
        sa.Column("counts", JSONB(), nullable=False),
        sa.Column("warnings", JSONB(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    op.create_index("runs_by_start", "runs", ["workspace_id", "started_at"])
    op.create_table(
        "tombstones",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("body_hash", KEY, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "body_hash"),
    )
    op.create_table(
        "verdicts",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("memory_id", KEY, nullable=False),
        sa.Column("verdict", JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "memory_id"),
    )
    op.create_table(
        "workspaces",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", KEY, nullable=False),
        sa.Column("folder", KEY),
        sa.Column("scheduled", sa.Boolean(), nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("folder"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "marks",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", KEY, nullable=False),
        sa.Column("value", JSONB(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"],
            ["workspaces.id"],
        ),
        sa.PrimaryKeyConstraint("workspace_id", "name"),
    )
    op.create_table(
        "memories",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", KEY, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("body_hash", KEY, nullable=False),
        sa.Column("template_hash", KEY, nullable=False),
        sa.Column("cues", ARRAY(sa.Text()), nullable=False),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=False),
        sa.Column("successor_id", KEY),
        sa.Column("embedding", VECTOR()),
        sa.Column("embedding_model", KEY, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"],
            ["workspaces.id"],
        ),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    op.create_index("memories_by_body", "memories", ["workspace_id", "body_hash"])
    op.create_index("memories_by_model", "memories", ["workspace_id", "embedding_model", "id"])
    op.create_index(
        "memories_by_successor",
        "memories",
        ["workspace_id", "successor_id"],
        postgresql_where=sa.text("successor_id IS NOT NULL"),
    )
    op.create_index(
        "memories_by_template",
        "memories",
        ["workspace_id", "template_hash"],
        postgresql_where=sa.text("origin = 'note'"),
    )
    op.create_table(
        "evidence",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("stated_id", KEY, nullable=False),
        sa.Column("kind", KEY, nullable=False),
        sa.Column("event_id", KEY, nullable=False),
        sa.Column("memory_id", KEY, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("query_hash", KEY),
        sa.Column("share", sa.Float(), nullable=False),
        sa.Column("score", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id", "memory_id"],
            ["memories.workspace_id", "memories.id"],
        ),
        sa.PrimaryKeyConstraint("workspace_id", "stated_id", "kind", "event_id"),
    )
    op.create_index("evidence_by_memory", "evidence", ["workspace_id", "memory_id"])
    op.create_table(
        "lifecycle",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("memory_id", KEY, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("promoted", sa.Boolean(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("rejected", sa.Boolean(), nullable=False),
        sa.Column("needs_note", sa.Boolean(), nullable=False),
        sa.Column("compared", sa.Boolean(), nullable=False),
        sa.Column("period_start", TIME, nullable=False),
        sa.Column("since", TIME, nullable=False),
        sa.Column("restored_at", TIME),
        sa.Column("expires_on", sa.Date()),
        sa.Column("due_at", TIME),
        sa.Column("due_reason", sa.Text()),
        sa.Column("prior", sa.Float(), nullable=False),
        sa.Column("merit", sa.Float(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("rule_version", sa.Integer(), nullable=False),
        sa.Column("rule", KEY, nullable=False),
        sa.Column("set_aside", sa.Text()),
        sa.ForeignKeyConstraint(
            ["workspace_id", "memory_id"],
            ["memories.workspace_id", "memories.id"],
        ),
        sa.PrimaryKeyConstraint("workspace_id", "memory_id"),
    )
    op.create_index(
        "lifecycle_by_merit",
        "lifecycle",
        ["workspace_id", "merit", "memory_id"],
        postgresql_where=sa.text("status = 'active'"),
    )
    op.create_index(
        "lifecycle_by_rule",
        "lifecycle",
        ["workspace_id", "rule"],
        postgresql_where=sa.text("status <> 'archived'"),
    )
    op.create_index(
        "lifecycle_due",
        "lifecycle",
        ["workspace_id", "due_at", "memory_id"],
        postgresql_where=sa.text("due_at IS NOT NULL AND set_aside IS NULL"),
    )
    op.create_index(
        "lifecycle_held",
        "lifecycle",
        ["workspace_id", "memory_id"],
        postgresql_where=sa.text("promoted OR pinned"),
    )
    op.create_index(
        "lifecycle_to_compare",
        "lifecycle",
        ["workspace_id", "memory_id"],
        postgresql_where=sa.text("status = 'active' AND NOT compared"),
    )
    op.create_table(
        "sources",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("path", KEY, nullable=False),
        sa.Column("stated_id", KEY, nullable=False),
        sa.Column("start_line", sa.Integer(), nullable=False),
        sa.Column("end_line", sa.Integer(), nullable=False),
        sa.Column("memory_id", KEY, nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("expires_on", sa.Date()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id", "memory_id"],
            ["memories.workspace_id", "memories.id"],
        ),
        sa.PrimaryKeyConstraint("workspace_id", "path", "stated_id", "start_line"),
    )
    op.create_index("sources_by_memory", "sources", ["workspace_id", "memory_id"])
    op.create_index(
        "sources_unsettled", "sources", ["workspace_id", "memory_id"], postgresql_where=sa.text("NOT settled")
    )
