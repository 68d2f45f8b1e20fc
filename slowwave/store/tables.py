"""The tables of a workspace's data. A change here needs a migration; a test holds the two together.

A memory's content (`memories`) and its state (`lifecycle`) are separate rows, so that retention can never
overwrite text, confidence or embedding, and a sweep reads narrow rows only.
"""

from datetime import date, datetime
from typing import Any

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import ForeignKeyConstraint, Index, Text, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlmodel import Field

from slowwave.store.columns import Table, json_column, key_column, text_column, texts_column, time_column
from slowwave.store.roster_tables import WorkspaceRow

METADATA = WorkspaceRow.metadata
"""Of these tables and the roster's."""


def _of_memory(column: str = "memory_id") -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["workspace_id", column], ["memories.workspace_id", "memories.id"])


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, "workspace_id", *columns, postgresql_where=text(where))


class Scoped(Table):
    workspace_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})


class MarkRow(Scoped, table=True):
    """A small named value: a cursor, the block as last published, how far an import has come."""

    __tablename__ = "marks"
    __table_args__ = (
        ForeignKeyConstraint(["workspace_id"], ["workspaces.id"]),
        Index("marks_by_folder_id", "value", postgresql_where=text("name = 'folder_id'")),
    )

    name: str = key_column(primary_key=True)
    value: Any = Field(sa_type=JSONB, nullable=False)


class DocumentRow(Scoped, table=True):
    """A note that was sent as text."""

    __tablename__ = "documents"
    __table_args__ = (ForeignKeyConstraint(["workspace_id"], ["workspaces.id"]),)

    name: str = key_column(primary_key=True)
    text: str = text_column()
    digest: str = text_column()


class NoteRow(Scoped, table=True):
    __tablename__ = "notes"

    path: str = key_column(primary_key=True)
    stamp: str = text_column()
    digest: str = text_column()


class RefusalRow(Scoped, table=True):
    __tablename__ = "refusals"

    path: str = key_column(primary_key=True)
    position: int = Field(primary_key=True)
    start_line: int
    end_line: int
    reason: str = text_column()
    excerpt: str = text_column()


class MemoryRow(Scoped, table=True):
    __tablename__ = "memories"
    __table_args__ = (
        ForeignKeyConstraint(["workspace_id"], ["workspaces.id"]),
        Index("memories_by_body", "workspace_id", "body_hash"),
        Index("memories_by_model", "workspace_id", "embedding_model", "id"),
        _partial("memories_by_template", "template_hash", where="origin = 'note'"),
        _partial("memories_by_successor", "successor_id", where="successor_id IS NOT NULL"),
    )

    id: str = key_column(primary_key=True)
    text: str = text_column()
    subject: str = text_column()
    body_hash: str = key_column()
    template_hash: str = key_column()
    cues: list[str] = texts_column()
    confidence: float
    origin: str = text_column()
    """note, write or hand."""
    day: date
    line: int
    """With `day`, where it first stood; this fixes its place in MEMORY.md."""
    successor_id: str | None = key_column()
    embedding: list[float] | None = Field(sa_type=VECTOR)
    embedding_model: str = key_column()
    """Empty until it is embedded."""
    created_at: datetime = time_column()


class TermsRow(Scoped, table=True):
    """What search matches a memory by. A trigger derives it, so no export, dry run or import touches it."""

    __tablename__ = "memory_terms"
    __table_args__ = (
        Index("memory_terms_by_term", "terms", postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 64}),
    )

    memory_id: str = key_column(primary_key=True)
    length: int
    terms: list[str] = Field(sa_type=ARRAY(Text(collation="C")))


class LifecycleRow(Scoped, table=True):
    __tablename__ = "lifecycle"
    __table_args__ = (
        _of_memory(),
        _partial("lifecycle_due", "due_at", "memory_id", where="due_at IS NOT NULL AND set_aside IS NULL"),
        _partial("lifecycle_by_merit", "merit", "memory_id", where="status = 'active'"),
        _partial("lifecycle_by_rule", "rule", where="status <> 'archived'"),
        _partial("lifecycle_held", "memory_id", where="promoted OR pinned"),
        _partial("lifecycle_to_compare", "memory_id", where="status = 'active' AND NOT compared"),
    )

    memory_id: str = key_column(primary_key=True)
    status: str = text_column()
    reason: str | None = text_column()
    promoted: bool
    pinned: bool
    rejected: bool
    needs_note: bool
    compared: bool
    period_start: datetime = time_column()
    since: datetime = time_column()
    restored_at: datetime | None = time_column()
    expires_on: date | None
    due_at: datetime | None = time_column()
    due_reason: str | None = text_column()
    prior: float
    """The worth of its text per character, before any evidence."""
    merit: float
    """`prior` raised by evidence; the order in which promotion draws its shortlist."""
    revision: int
    rule_version: int
    rule: str = key_column()
    set_aside: str | None = text_column()


class SourceRow(Scoped, table=True):
    __tablename__ = "sources"
    __table_args__ = (
        _of_memory(),
        Index("sources_by_memory", "workspace_id", "memory_id"),
        _partial("sources_unsettled", "memory_id", where="NOT settled"),
    )

    path: str = key_column(primary_key=True)
    stated_id: str = key_column(primary_key=True)
    """The memory whose words stand there. It differs from `memory_id` after a restatement was merged."""
    start_line: int = Field(primary_key=True)
    end_line: int
    memory_id: str = key_column()
    body: str = text_column()
    expires_on: date | None
    state: str = text_column()
    """live; cited (by a write); echo (a copy of a MEMORY.md line); missing (its note is); removed (its line is)."""
    settled: bool
    """False from when ingest sees a loss or an echo until repair has drawn the consequences."""
    odds: float | None
    """The sum of `grounds`. None where no judge has read the line in its place."""
    grounds: dict[str, float] | None = json_column()
    headings: list[str] | None = json_column()
    voice: str | None = text_column()


class EvidenceRow(Scoped, table=True):
    __tablename__ = "evidence"
    __table_args__ = (_of_memory(), Index("evidence_by_memory", "workspace_id", "memory_id"))

    stated_id: str = key_column(primary_key=True)
    kind: str = key_column(primary_key=True)
    event_id: str = key_column(primary_key=True)
    memory_id: str = key_column()
    at: datetime = time_column()
    day: date
    query_hash: str | None = key_column()
    share: float
    score: float


class ReceiptRow(Scoped, table=True):
    __tablename__ = "receipts"
    __table_args__ = (Index("receipts_by_age", "workspace_id", "at"),)

    key: str = key_column(primary_key=True)
    at: datetime = time_column()
    memory_id: str | None = key_column()


class TombstoneRow(Scoped, table=True):
    __tablename__ = "tombstones"

    body_hash: str = key_column(primary_key=True)


class PairKeyRow(Scoped, table=True):
    """An inverted index, from which pairs to compare are proposed."""

    __tablename__ = "pair_keys"

    key: str = key_column(primary_key=True)
    memory_id: str = key_column(primary_key=True)


class PairRow(Scoped, table=True):
    __tablename__ = "pairs"
    __table_args__ = (Index("pairs_by_later", "workspace_id", "later_id"),)

    earlier_id: str = key_column(primary_key=True)
    later_id: str = key_column(primary_key=True)
    relation: str = text_column()
    dismissed: bool
    """A person reversed it, so it is never acted on again."""


class VerdictRow(Scoped, table=True):
    """Why the latest promotion passed a memory over."""

    __tablename__ = "verdicts"

    memory_id: str = key_column(primary_key=True)
    verdict: dict[str, Any] = json_column()
    suggestion: float | None
    """The judge's probability, if the memory is left to the owner."""


class LessonRow(Scoped, table=True):
    """The owner's latest word on a memory."""

    __tablename__ = "lessons"
    __table_args__ = (_of_memory(),)

    memory_id: str = key_column(primary_key=True)
    kind: str = text_column()
    """rejected, reworded, pinned or approved."""
    at: datetime = time_column()
    withdrawn: bool
    """It says nothing about other memories any more."""


class EditRow(Scoped, table=True):
    """The editor's verdict on a memory. Rows are added and never rewritten, so an undo uncovers the one before."""

    __tablename__ = "edits"
    __table_args__ = (_of_memory(), Index("edits_by_number", "workspace_id", "number"))

    memory_id: str = key_column(primary_key=True)
    number: int = Field(primary_key=True)
    """The memories of one entry share theirs."""
    action: str = text_column()
    """keep; merge (into the entry of `other_id`); drop; supersede (by `other_id`); hold (left to the owner); pass
    (left to the judge)."""
    other_id: str | None = key_column()
    wording: str | None = text_column()
    reason: str = text_column()
    body_hash: str = key_column()
    """Of the text that the editor saw."""
    state: str = text_column()
    """pending, applied or undone."""
    run_id: str | None = key_column()
    """The run that gave it that state."""
    at: datetime = time_column()


class RunRow(Scoped, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_by_start", "workspace_id", "started_at"),
        Index("runs_by_number", "workspace_id", "number"),
    )

    id: str = key_column(primary_key=True)
    number: int
    verb: str = text_column()
    status: str = text_column()
    flow_run_id: str | None = text_column()
    started_at: datetime = time_column()
    finished_at: datetime | None = time_column()
    finished_stages: list[str] = texts_column()
    counts: dict[str, int] = json_column()
    warnings: list[dict[str, str]] = json_column()
    error: str | None = text_column()


class PageRow(Scoped, table=True):
    __tablename__ = "pages"
    __table_args__ = (_partial("pages_failed", "run_id", where="status = 'failed'"),)

    run_id: str = key_column(primary_key=True)
    number: int = Field(primary_key=True)
    stage: str = text_column()
    status: str = text_column()
    size: int
    ids: list[str] = texts_column()
    """Kept for failed pages only."""
    error: str | None = text_column()


class DecisionRow(Scoped, table=True):
    """A memory's revision grows with each change, so it orders that memory's history."""

    __tablename__ = "decisions"
    __table_args__ = (
        Index("decisions_by_run", "workspace_id", "run_id", "action"),
        _partial("decisions_of_no_run", "at", where="run_id IS NULL"),
    )

    memory_id: str = key_column(primary_key=True)
    revision: int = Field(primary_key=True)
    action: str = key_column(primary_key=True)
    reason: str = text_column()
    run_id: str | None = key_column()
    at: datetime = time_column()
    before: dict[str, Any] | None = json_column()
    """The earlier values of the lifecycle columns that changed."""
