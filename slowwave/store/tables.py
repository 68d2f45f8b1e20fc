"""The schema. A change here needs a migration; a test holds the two together.

A memory's content (`memories`) and its state (`lifecycle`) are separate rows, so that retention can never
overwrite text, confidence or embedding, and a sweep reads narrow rows only.
"""

from datetime import date, datetime
from typing import Any

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import BigInteger, DateTime, ForeignKeyConstraint, Index, MetaData, Text, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Table(SQLModel, registry=registry(metadata=MetaData())):
    """Has its own registry, so that a user's SQLModel tables and ours never meet."""


def _key(**options: Any) -> Any:
    """Compared bytewise: fast, and ordered as Python orders it."""
    return Field(sa_type=Text(collation="C"), **options)


def _text() -> Any:
    return Field(sa_type=Text)


def _time() -> Any:
    return Field(sa_type=DateTime(timezone=True))


def _json() -> Any:
    return Field(sa_type=JSONB)


def _texts() -> Any:
    return Field(sa_type=ARRAY(Text))


def _of_memory(column: str = "memory_id") -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["workspace_id", column], ["memories.workspace_id", "memories.id"])


def _gone_with_workspace() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["scope_id"], ["workspaces.id"], ondelete="CASCADE")


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, "workspace_id", *columns, postgresql_where=text(where))


class WorkspaceRow(Table, table=True):
    __tablename__ = "workspaces"

    id: int = Field(primary_key=True)
    name: str = _key(unique=True)
    folder: str | None = _key(unique=True)
    scheduled: bool
    salt: str = _text()
    """Makes the ids of memories from notes the same in a dry run and a real one, yet this workspace's own."""
    revision: int = Field(sa_type=BigInteger)
    """Grows with every transaction that changes the workspace."""
    created_at: datetime = _time()
    policy: dict[str, Any] | None = _json()
    """Of one without a folder: the keys that were set."""


class TokenRow(Table, table=True):
    """No part of a workspace's data, so no export, dry run or import touches it."""

    __tablename__ = "tokens"
    __table_args__ = (_gone_with_workspace(),)

    id: str = _key(primary_key=True)
    digest: str = _key(unique=True)
    scope_id: int | None
    """The workspace that it reaches; None for the operator's."""
    label: str = _text()
    created_at: datetime = _time()
    expires_at: datetime | None = _time()


class RestRow(Table, table=True):
    """How the last whole dream left a workspace. Like tokens and turns, no part of its data."""

    __tablename__ = "rests"
    __table_args__ = (_gone_with_workspace(),)

    scope_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    run_id: str = _key()
    revision: int = Field(sa_type=BigInteger)
    inputs: str = _text()
    """A hash of all that it read outside the store."""
    since: datetime = _time()
    until: datetime = _time()


class TurnRow(Table, table=True):
    __tablename__ = "turns"
    __table_args__ = (
        _gone_with_workspace(),
        Index("turns_waiting", "tries", "due_at", "scope_id", postgresql_where=text("due_at IS NOT NULL")),
    )

    scope_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    terms: str | None = _text()
    """A hash of what `next_at` was worked out from."""
    next_at: datetime | None = _time()
    due_at: datetime | None = _time()
    """Set while it is in the queue."""
    tries: int
    ended_at: datetime | None = _time()
    failed_in: str | None = _text()
    """The batch's flow run."""


class FleetRow(Table, table=True):
    """There is one while a single deployment serves every workspace."""

    __tablename__ = "fleet"

    id: bool = Field(primary_key=True)
    work_pool: dict[str, Any] | None = _json()
    overrides: dict[str, Any] = _json()


class Scoped(Table):
    workspace_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})


class MarkRow(Scoped, table=True):
    """A small named value: a cursor, the block as last published, how far an import has come."""

    __tablename__ = "marks"
    __table_args__ = (
        ForeignKeyConstraint(["workspace_id"], ["workspaces.id"]),
        Index("marks_by_folder_id", "value", postgresql_where=text("name = 'folder_id'")),
    )

    name: str = _key(primary_key=True)
    value: Any = Field(sa_type=JSONB, nullable=False)


class DocumentRow(Scoped, table=True):
    """A note that was sent as text."""

    __tablename__ = "documents"
    __table_args__ = (ForeignKeyConstraint(["workspace_id"], ["workspaces.id"]),)

    name: str = _key(primary_key=True)
    text: str = _text()
    digest: str = _text()


class NoteRow(Scoped, table=True):
    __tablename__ = "notes"

    path: str = _key(primary_key=True)
    stamp: str = _text()
    digest: str = _text()


class RefusalRow(Scoped, table=True):
    __tablename__ = "refusals"

    path: str = _key(primary_key=True)
    position: int = Field(primary_key=True)
    start_line: int
    end_line: int
    reason: str = _text()
    excerpt: str = _text()


class MemoryRow(Scoped, table=True):
    __tablename__ = "memories"
    __table_args__ = (
        ForeignKeyConstraint(["workspace_id"], ["workspaces.id"]),
        Index("memories_by_body", "workspace_id", "body_hash"),
        Index("memories_by_model", "workspace_id", "embedding_model", "id"),
        _partial("memories_by_template", "template_hash", where="origin = 'note'"),
        _partial("memories_by_successor", "successor_id", where="successor_id IS NOT NULL"),
    )

    id: str = _key(primary_key=True)
    text: str = _text()
    subject: str = _text()
    body_hash: str = _key()
    template_hash: str = _key()
    cues: list[str] = _texts()
    confidence: float
    origin: str = _text()
    """note, write or hand."""
    day: date
    line: int
    """With `day`, where it first stood; this fixes its place in MEMORY.md."""
    successor_id: str | None = _key()
    embedding: list[float] | None = Field(sa_type=VECTOR)
    embedding_model: str = _key()
    """Empty until it is embedded."""
    created_at: datetime = _time()


class TermsRow(Scoped, table=True):
    """What search matches a memory by. A trigger derives it, so no export, dry run or import touches it."""

    __tablename__ = "memory_terms"
    __table_args__ = (
        Index("memory_terms_by_term", "terms", postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 64}),
    )

    memory_id: str = _key(primary_key=True)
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

    memory_id: str = _key(primary_key=True)
    status: str = _text()
    reason: str | None = _text()
    promoted: bool
    pinned: bool
    rejected: bool
    needs_note: bool
    compared: bool
    period_start: datetime = _time()
    since: datetime = _time()
    restored_at: datetime | None = _time()
    expires_on: date | None
    due_at: datetime | None = _time()
    due_reason: str | None = _text()
    prior: float
    """The worth of its text per character, before any evidence."""
    merit: float
    """`prior` raised by evidence; the order in which promotion draws its shortlist."""
    revision: int
    rule_version: int
    rule: str = _key()
    set_aside: str | None = _text()


class SourceRow(Scoped, table=True):
    __tablename__ = "sources"
    __table_args__ = (
        _of_memory(),
        Index("sources_by_memory", "workspace_id", "memory_id"),
        _partial("sources_unsettled", "memory_id", where="NOT settled"),
    )

    path: str = _key(primary_key=True)
    stated_id: str = _key(primary_key=True)
    """The memory whose words stand there. It differs from `memory_id` after a restatement was merged."""
    start_line: int = Field(primary_key=True)
    end_line: int
    memory_id: str = _key()
    body: str = _text()
    expires_on: date | None
    state: str = _text()
    """live; cited (by a write); echo (a copy of a MEMORY.md line); missing (its note is); removed (its line is)."""
    settled: bool
    """False from when ingest sees a loss or an echo until repair has drawn the consequences."""
    odds: float | None
    """The sum of `grounds`. None where no judge has read the line in its place."""
    grounds: dict[str, float] | None = _json()
    headings: list[str] | None = _json()
    voice: str | None = _text()


class EvidenceRow(Scoped, table=True):
    __tablename__ = "evidence"
    __table_args__ = (_of_memory(), Index("evidence_by_memory", "workspace_id", "memory_id"))

    stated_id: str = _key(primary_key=True)
    kind: str = _key(primary_key=True)
    event_id: str = _key(primary_key=True)
    memory_id: str = _key()
    at: datetime = _time()
    day: date
    query_hash: str | None = _key()
    share: float
    score: float


class ReceiptRow(Scoped, table=True):
    __tablename__ = "receipts"
    __table_args__ = (Index("receipts_by_age", "workspace_id", "at"),)

    key: str = _key(primary_key=True)
    at: datetime = _time()
    memory_id: str | None = _key()


class TombstoneRow(Scoped, table=True):
    __tablename__ = "tombstones"

    body_hash: str = _key(primary_key=True)


class PairKeyRow(Scoped, table=True):
    """An inverted index, from which pairs to compare are proposed."""

    __tablename__ = "pair_keys"

    key: str = _key(primary_key=True)
    memory_id: str = _key(primary_key=True)


class PairRow(Scoped, table=True):
    __tablename__ = "pairs"
    __table_args__ = (Index("pairs_by_later", "workspace_id", "later_id"),)

    earlier_id: str = _key(primary_key=True)
    later_id: str = _key(primary_key=True)
    relation: str = _text()
    dismissed: bool
    """A person reversed it, so it is never acted on again."""


class VerdictRow(Scoped, table=True):
    """Why the latest promotion passed a memory over."""

    __tablename__ = "verdicts"

    memory_id: str = _key(primary_key=True)
    verdict: dict[str, Any] = _json()
    suggestion: float | None
    """The judge's probability, if the memory is left to the owner."""


class LessonRow(Scoped, table=True):
    """The owner's latest word on a memory."""

    __tablename__ = "lessons"
    __table_args__ = (_of_memory(),)

    memory_id: str = _key(primary_key=True)
    kind: str = _text()
    """rejected, reworded, pinned or approved."""
    at: datetime = _time()
    withdrawn: bool
    """It says nothing about other memories any more."""


class EditRow(Scoped, table=True):
    """The editor's verdict on a memory. Rows are added and never rewritten, so an undo uncovers the one before."""

    __tablename__ = "edits"
    __table_args__ = (_of_memory(), Index("edits_by_number", "workspace_id", "number"))

    memory_id: str = _key(primary_key=True)
    number: int = Field(primary_key=True)
    """The memories of one entry share theirs."""
    action: str = _text()
    """keep; merge (into the entry of `other_id`); drop; supersede (by `other_id`); hold (left to the owner); pass
    (left to the judge)."""
    other_id: str | None = _key()
    wording: str | None = _text()
    reason: str = _text()
    body_hash: str = _key()
    """Of the text that the editor saw."""
    state: str = _text()
    """pending, applied or undone."""
    run_id: str | None = _key()
    """The run that gave it that state."""
    at: datetime = _time()


class RunRow(Scoped, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_by_start", "workspace_id", "started_at"),
        Index("runs_by_number", "workspace_id", "number"),
    )

    id: str = _key(primary_key=True)
    number: int
    verb: str = _text()
    status: str = _text()
    flow_run_id: str | None = _text()
    started_at: datetime = _time()
    finished_at: datetime | None = _time()
    finished_stages: list[str] = _texts()
    counts: dict[str, int] = _json()
    warnings: list[dict[str, str]] = _json()
    error: str | None = _text()


class PageRow(Scoped, table=True):
    __tablename__ = "pages"
    __table_args__ = (_partial("pages_failed", "run_id", where="status = 'failed'"),)

    run_id: str = _key(primary_key=True)
    number: int = Field(primary_key=True)
    stage: str = _text()
    status: str = _text()
    size: int
    ids: list[str] = _texts()
    """Kept for failed pages only."""
    error: str | None = _text()


class DecisionRow(Scoped, table=True):
    """A memory's revision grows with each change, so it orders that memory's history."""

    __tablename__ = "decisions"
    __table_args__ = (
        Index("decisions_by_run", "workspace_id", "run_id", "action"),
        _partial("decisions_of_no_run", "at", where="run_id IS NULL"),
    )

    memory_id: str = _key(primary_key=True)
    revision: int = Field(primary_key=True)
    action: str = _key(primary_key=True)
    reason: str = _text()
    run_id: str | None = _key()
    at: datetime = _time()
    before: dict[str, Any] | None = _json()
    """The earlier values of the lifecycle columns that changed."""
