"""The tables of a workspace's data. A change here needs a migration, and a test checks that the two agree.

A memory's content (`memories`) and its state (`lifecycle`) are separate rows, so that retention can never overwrite
text, confidence or embedding, and a sweep reads narrow rows only.
"""

from datetime import date, datetime
from typing import Any

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import BigInteger, Column, ForeignKeyConstraint, Index, Text, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlmodel import Field

from slowwave.store.columns import Table, json_column, key_column, text_column, texts_column, time_column
from slowwave.store.roster_tables import WorkspaceRow

METADATA = WorkspaceRow.metadata
"""SQLAlchemy's metadata for all tables, including those that are shared between workspaces."""


def _of_memory(column: str = "memory_id") -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["workspace_id", column], ["memories.workspace_id", "memories.id"])


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, "workspace_id", *columns, postgresql_where=text(where))


class Scoped(Table):
    workspace_id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})


class MarkRow(Scoped, table=True):
    """A small named value saved with `Store.save`, such as a cursor or the progress of an import."""

    __tablename__ = "marks"
    __table_args__ = (
        ForeignKeyConstraint(["workspace_id"], ["workspaces.id"]),
        Index("marks_by_folder_id", "value", postgresql_where=text("name = 'folder_id'")),
    )

    name: str = key_column(primary_key=True)
    value: Any = Field(sa_type=JSONB, nullable=False)


class DocumentRow(Scoped, table=True):
    """A note that a client sent as text, in a workspace without a folder."""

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
        _partial("memories_without_turns", where="origin <> 'turn'"),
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
    """Where the memory came from: `note`, `write` (the API), `hand` (the owner typed it), `editor`, `turn` (a
    passage of a conversation) or `said` (a sentence of the owner's from one)."""
    day: date
    line: int
    """The line on which it first appeared. With `day`, this fixes its position in MEMORY.md."""
    successor_id: str | None = key_column()
    embedding: list[float] | None = Field(sa_type=VECTOR)
    embedding_model: str = key_column()
    """The model that made the embedding, or an empty string until the memory is embedded."""
    created_at: datetime = time_column()
    english_embedding: list[float] | None = Field(sa_type=VECTOR)
    """The English model's vector, which ranking uses, if `embedding` is the multilingual model's."""
    position: int | None
    """A write's place among the writes of its day, by which search knows its neighbours."""


class TermsRow(Scoped, table=True):
    """A memory's search terms. A trigger derives them, so exports, imports and dry runs skip this table."""

    __tablename__ = "memory_terms"
    __table_args__ = (
        Index("memory_terms_by_term", "terms", postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 64}),
        Index("memory_terms_in_order", "workspace_id", "thread", "position"),
    )

    memory_id: str = key_column(primary_key=True)
    length: int
    terms: list[str] = Field(sa_type=ARRAY(Text(collation="C")))
    digest: int | None = Field(sa_type=BigInteger)
    """A hash of what the terms were derived from, so that they are derived again only after a change."""
    thread: str | None = key_column()
    """The memory's note or conversation, or the day of a write. `position` orders the memories of a thread."""
    position: int | None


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
    """An estimate of the memory's value per character, before any evidence of use."""
    merit: float
    """`prior`, increased by evidence of use. Promotion considers candidates in this order."""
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
    """The memory whose own words are on this line. It differs from `memory_id` once it is merged into another."""
    start_line: int = Field(primary_key=True)
    end_line: int
    memory_id: str = key_column()
    body: str = text_column()
    expires_on: date | None
    state: str = text_column()
    """One of: live (the line is in its note), cited (a write names the line), echo (the line copies MEMORY.md),
    missing (the note is gone) and removed (the line is gone)."""
    settled: bool
    """False from when ingest finds the line lost or copied until repair has updated the memory to match."""
    odds: float | None
    """The judge's log-odds for this line, which is the sum of `grounds`. None if no judge has scored it."""
    grounds: dict[str, float] | None = json_column()
    headings: list[str] | None = json_column()
    voice: str | None = text_column()


class OccurrenceRow(Scoped, table=True):
    """One occasion on which an application stated a memory."""

    __tablename__ = "occurrences"
    __table_args__ = (_of_memory(),)

    memory_id: str = key_column(primary_key=True)
    number: int = Field(primary_key=True)
    time: datetime = time_column()
    metadata_: dict[str, Any] = Field(sa_column=Column("metadata", JSONB, nullable=False))
    """SQLAlchemy reserves the attribute `metadata`."""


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
    content_hash: str | None = key_column()
    """A hash of the action or event, which tells a repeat from another one with the same id."""


class TombstoneRow(Scoped, table=True):
    __tablename__ = "tombstones"

    body_hash: str = key_column(primary_key=True)


class PairKeyRow(Scoped, table=True):
    """An inverted index from keys to memories, used to find pairs that may be duplicates or corrections."""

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
    """Whether a person undid the merge or correction, in which case the pair is never acted on again."""


class VerdictRow(Scoped, table=True):
    """The reason why the latest promotion did not promote a memory."""

    __tablename__ = "verdicts"

    memory_id: str = key_column(primary_key=True)
    verdict: dict[str, Any] = json_column()
    suggestion: float | None
    """The judge's probability, if the memory is suggested to the owner for approval."""


class LessonRow(Scoped, table=True):
    """The owner's latest decision on a memory, from which the judge learns."""

    __tablename__ = "lessons"
    __table_args__ = (_of_memory(),)

    memory_id: str = key_column(primary_key=True)
    kind: str = text_column()
    """What the owner did: rejected, reworded, pinned or approved."""
    at: datetime = time_column()
    withdrawn: bool
    """Whether the lesson was withdrawn, so that it no longer affects the scores of other memories."""


class EditRow(Scoped, table=True):
    """A verdict that the editor of release b9b91d3 gave on a memory. `edits.py` says what becomes of it."""

    __tablename__ = "edits"
    __table_args__ = (_of_memory(), Index("edits_by_number", "workspace_id", "number"))

    memory_id: str = key_column(primary_key=True)
    number: int = Field(primary_key=True)
    """The decision's number, shared by all memories that were merged into one entry."""
    action: str = text_column()
    """keep; merge (into the entry of `other_id`); drop; supersede (by `other_id`); hold (left to the owner); pass
    (left to the judge)."""
    other_id: str | None = key_column()
    wording: str | None = text_column()
    reason: str = text_column()
    body_hash: str = key_column()
    """The hash of the memory's text as the editor saw it."""
    state: str = text_column()
    """Whether the decision is pending, applied or undone."""
    run_id: str | None = key_column()
    """The run that last set `state`."""
    at: datetime = time_column()
    original: str | None = text_column()
    """The memory's own text, which the wording took the place of."""


class EntryRow(Scoped, table=True):
    """What is stored about an entry of the editor's, beside its memory."""

    __tablename__ = "entries"
    __table_args__ = (_of_memory(),)

    memory_id: str = key_column(primary_key=True)
    section: str = text_column()
    kind: str | None = text_column()
    importance: int
    held: str | None = text_column()
    """Why it needs the owner's approval."""
    doubt: str | None = text_column()
    """What happened to a line that it cited, until the editor has been asked about it again."""
    suspended: bool
    """The doubt may make it false, so it stays out of the file."""
    replaces: list[str] = texts_column()
    """The entries that it replaces, until they are archived with it as their successor."""
    retiring: str | None = text_column()
    """The editor's reason to retire it, until it is archived."""
    reviewed_on: date | None
    run_id: str | None = key_column()
    """The run that stored it."""


class CitationRow(Scoped, table=True):
    """A line that an entry draws on. The columns from `path` on are those of `Line`."""

    __tablename__ = "citations"
    __table_args__ = (_of_memory(),)

    memory_id: str = key_column(primary_key=True)
    path: str = key_column(primary_key=True)
    key: str = key_column(primary_key=True)
    role: str = text_column()
    """One of cited, inherited and repeated."""
    day: date
    number: int
    text: str = text_column()
    context: list[str] = texts_column()
    voice: str | None = text_column()
    stated_ids: list[str] = texts_column()
    speaker: str | None = text_column()


class TurnRow(Scoped, table=True):
    """Says who spoke a passage of a turn, and where. The passage's text is that of its memory."""

    __tablename__ = "turns"
    __table_args__ = (
        _of_memory(),
        Index("turns_by_conversation", "workspace_id", "conversation", "number"),
        _partial("turns_unread", "day", "conversation", where="unread"),
        _partial("turns_in_quarantine", "conversation", where="voice = 'quarantine'"),
    )

    memory_id: str = key_column(primary_key=True)
    conversation: str = key_column()
    """The conversation's id, or the path of the note that holds it."""
    number: int
    """The passage's position in the conversation, or the line of the note on which its turn starts."""
    day: date
    speaker: str = text_column()
    """One of owner, assistant and other."""
    voice: str | None = text_column()
    source: str = text_column()
    """One of host, note and posted."""
    unread: bool
    """Whether it waits for the editor."""


class LogRow(Scoped, table=True):
    """Records how far one of a host's logs of conversations has been read."""

    __tablename__ = "logs"

    name: str = key_column(primary_key=True)
    fingerprint: str | None = text_column()
    """The log's fingerprint when it was read to its end, or None if more is left."""
    position: str = text_column()
    """The reader's cursor."""
    days_back: int


class ReadingRow(Scoped, table=True):
    """The lines of a note that the editor has read."""

    __tablename__ = "readings"

    path: str = key_column(primary_key=True)
    version: str = text_column()
    complete: bool
    """The editor has read every line of that version."""
    keys: list[str] = texts_column()
    stated_ids: list[str] = texts_column()
    """The memories that ingest made of those lines."""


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
    """The ids of the items in the page. They are kept only if it failed, so that it can be retried."""
    error: str | None = text_column()


class DecisionRow(Scoped, table=True):
    """One change to a memory, with its reason. `revision` orders the changes to each memory."""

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
