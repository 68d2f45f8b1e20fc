"""Import an export into an empty workspace, wholly or not at all."""

import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from datetime import datetime
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path, PurePosixPath
from typing import Any

import psycopg
from pydantic import TypeAdapter, ValidationError

from slowwave.agent.writes.metadata import secret_keys
from slowwave.agent.writes.notes import without_secrets
from slowwave.dream import Dream
from slowwave.editor.answer import Importance
from slowwave.errors import BusyError, InputError
from slowwave.model.metadata import Metadata
from slowwave.model.turn import Role
from slowwave.notes.embedding import Embedder
from slowwave.notes.markup import defused
from slowwave.notes.secrets import holds_secret
from slowwave.owner.health.schedule import DEPLOYMENT_KEYS
from slowwave.owner.transfer.exports import block_digest
from slowwave.owner.transfer.format import Header, Reader, Record
from slowwave.pipeline.ingest.embeddings import build_index
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.published import PENDING, PUBLISHED, Published
from slowwave.pipeline.memory_file.targets import CONTEXT
from slowwave.pipeline.repair.secrets import withhold_imported
from slowwave.progress import progress
from slowwave.results import Notice, TransferResult, Verdict
from slowwave.settings import Settings
from slowwave.store import connections, edits, workspaces
from slowwave.store.queries import queries_beside
from slowwave.store.readings import ROUND_KEY
from slowwave.store.schema import WORKSPACE_TABLES
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store, as_json
from slowwave.store.withheld import STAND_IN
from slowwave.text import one_line, printable

SQL = queries_beside(__file__)

_BATCH_SIZE = 1000

Numbered = tuple[int, Record]
_TEXT_COLUMNS = {
    "memories": "text",
    "sources": "body",
    "refusals": "excerpt",
    "decisions": "reason",
    "edits": "reason",
    "citations": "text",
    "entries": "section",
}
_REMARKS = ("refusals", "decisions", "edits", "citations", "entries")
_IN_THE_FILE = {"edits": ("wording", "original"), "entries": ("section",)}
_SHAPES: dict[tuple[str, str], TypeAdapter[Any]] = {
    ("memories", "cues"): TypeAdapter(list[str]),
    ("sources", "grounds"): TypeAdapter(dict[str, float] | None, config={"strict": True}),
    ("sources", "headings"): TypeAdapter(list[str] | None),
    ("occurrences", "time"): TypeAdapter(datetime),
    ("occurrences", "metadata"): TypeAdapter(Metadata),
    ("turns", "speaker"): TypeAdapter(Role),
    ("citations", "context"): TypeAdapter(list[str]),
    ("citations", "stated_ids"): TypeAdapter(list[str]),
    ("entries", "replaces"): TypeAdapter(list[str]),
    ("entries", "importance"): TypeAdapter(Importance),
    ("readings", "keys"): TypeAdapter(list[str]),
    ("readings", "stated_ids"): TypeAdapter(list[str]),
    ("runs", "counts"): TypeAdapter(dict[str, int]),
    ("runs", "warnings"): TypeAdapter(list[Notice]),
    ("pages", "ids"): TypeAdapter(list[str]),
    ("verdicts", "verdict"): TypeAdapter(Verdict),
    ("decisions", "before"): TypeAdapter(dict[str, Any] | None),
}
_BLOCK = TypeAdapter(Published)
_TEXT = TypeAdapter(str)

_holds_secret = lru_cache(maxsize=4096)(holds_secret)  # A million decisions share a few reasons.


def import_file(dream: Dream, path: str | Path) -> TransferResult:
    """Import a file, or stdin if the path is `-`. A new folder becomes known only if the import succeeds."""
    if dream.cache.exists():  # The cache is named after the salt, which is about to change.
        shutil.rmtree(dream.cache)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
            reader = Reader(stream, "stdin" if path == "-" else str(path))
            _import(dream.session, dream.file, reader, dream.settings)
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}. Name an export, or - for stdin.") from error
    withhold_imported(dream.session, dream.notebook, dream.file, dream.cache)
    _warn_of_missing_notes(dream.session, dream.notebook)
    counts = {table: reader.counts[table] for table in WORKSPACE_TABLES}
    return TransferResult(workspace=dream.session.workspace.name, counts=counts, warnings=dream.session.warnings)


def _import(session: Session, file: MemoryFile, reader: Reader, settings: Settings) -> None:
    store = session.store
    with session.transaction(), progress("Importing") as advance:
        session.workspace = workspaces.register(store.connection, session.workspace, session.now)
        store.workspace_id = session.workspace.id
        deployment = {name: store.saved(name) for name in DEPLOYMENT_KEYS}
        _claim(session)
        if reader.header.salt != session.workspace.salt:
            store.table("workspaces").update(salt=reader.header.salt)
        if reader.header.policy is not None and session.workspace.folder is None:
            workspaces.set_policy(store.connection, session.workspace, reader.header.policy, settings)
        for table, loaded, batch in _batches(reader):
            store.refresh_statistics(loaded)
            _insert(store, reader, table, batch)
            advance(len(batch))
        for fault in store.rows(SQL["faults"]):
            raise InputError(f"Memory {one_line(fault['id'])} {fault['cause']}. Nothing was imported. Export again.")
        if reader.header.version == 1:
            _learn_from_history(store)
        for name, value in deployment.items():  # Keep this server's deployment, not the export's.
            store.save(name, value)
        edits.fold(store)
        _match_block(session, file, reader.header)
        store.refresh_statistics()
        build_index(store, Embedder(settings.embedding_model, settings.model_folder))


def _learn_from_history(store: Store) -> None:
    from slowwave.store.migrations.versions.v0003 import EARLIER_LESSONS  # This loads Alembic, which is slow.

    store.execute(f"{EARLIER_LESSONS} AND l.workspace_id = %(workspace)s ON CONFLICT DO NOTHING")


def _claim(session: Session) -> None:
    """Lock the workspace, check that it is empty, and delete the records of any runs that it has had."""
    store, name = session.store, session.workspace.name
    if not store.try_lock_until_commit(Lock.RUN):
        raise BusyError(f"A run holds the workspace '{name}'. Import once that has finished.")
    store.lock_identities()
    # Tombstones count as content, since an older export would bring the forgotten texts back.
    if store.table("memories").exist() or store.table("tombstones").exist():
        raise InputError(
            f"The workspace '{name}' is not empty, and an import merges nothing. Import into another folder, "
            f"or first run `slowwave workspace remove {workspaces.in_shell(name)}`."
        )
    store.clear()


def _batches(reader: Reader) -> Iterator[tuple[str, int, list[Numbered]]]:
    """Yield a table's name, how many of its batches came before, and the next batch of its rows."""
    for table, records in groupby(reader.records(), key=lambda numbered: numbered[1].table):
        loaded = 0
        while batch := list(islice(records, _BATCH_SIZE)):
            if table not in WORKSPACE_TABLES:
                raise reader.fault(batch[0][0], f"there is no table {table!r}")
            yield table, loaded, batch
            loaded += 1


def _insert(store: Store, reader: Reader, table: str, batch: list[Numbered]) -> None:
    columns = store.table(table).columns
    for line, record in batch:
        try:
            screen(table, record.row, columns)
        except ValueError as error:
            raise reader.fault(line, str(error)) from None
    query = SQL["insert"].format(table=table, columns=", ".join(columns))
    if _refusal(store, query, batch):
        for numbered in batch:  # Insert the rows one by one to find the faulty line.
            if cause := _refusal(store, query, [numbered]):
                raise reader.fault(numbered[0], f"PostgreSQL refused the row: {cause}")


def _refusal(store: Store, query: str, batch: list[Numbered]) -> str | None:
    try:
        with store.transaction():
            store.execute(query, rows=as_json([record.row for _, record in batch]))
    except (psycopg.DataError, psycopg.IntegrityError, psycopg.errors.ProgramLimitExceeded) as error:
        return connections.describe(error)
    return None


def _match_block(session: Session, file: MemoryFile, header: Header) -> None:
    """If the block differs from the export's, drop the record of it, or each difference would count as a hand edit."""
    if block_digest(file) not in (None, header.block):
        session.store.save(PUBLISHED, None)
        session.store.save(PENDING, None)
        session.warn(
            "block_differs",
            f"The block in {file.path} is not the one that stood at the time of the export. "
            "The next dream takes its lines as they are, and counts none as rejected.",
        )


def _warn_of_missing_notes(session: Session, notebook: Notebook) -> None:
    if folder := session.workspace.folder:
        scan = notebook.scan()
        if missing := sum(map(scan.is_missing, session.store.table("notes").values("path"))):
            session.warn(
                "notes_missing",
                f"{missing:,} of the export's notes are not in {folder}. "
                "Copy them there before the next dream, which would quarantine their memories.",
            )


def screen(table: str, row: dict[str, Any], columns: Collection[str]) -> None:
    """Raise ValueError if a row is unsafe, and blank secrets in it. Those in memories are withheld after the import."""
    if unknown := row.keys() - columns:
        raise ValueError(f"the table {table} has no column '{one_line(min(unknown))}'")
    for column, value in row.items():
        if shape := _SHAPES.get((table, column)):
            _check_shape(shape, column, value)
    if table == "marks" and row.get("name") in (PUBLISHED, PENDING):
        _check_shape(_BLOCK, "value", row.get("value"))
    if table == "marks" and row.get("name") == CONTEXT:
        _check_shape(_TEXT, "value", row.get("value"))
    if table == "marks" and row.get("name") == ROUND_KEY:  # Its lines are asked again, so its drafts need no trust.
        row["value"] = {}
    if table == "documents":
        _check_shape(_TEXT, "text", row.get("text"))
        row["text"], _ = without_secrets(row["text"])
    if table == "occurrences" and (metadata := row.get("metadata")):
        secret = secret_keys(metadata)
        row["metadata"] = {key: value for key, value in metadata.items() if key not in secret}
    if "path" in row:
        _check_path(row["path"])
    if table == "pages" and row.get("stage") == "ingest":
        for path in row.get("ids", ()):
            _check_path(path)
    if worded := _TEXT_COLUMNS.get(table):
        if not isinstance(row.get(worded), str):
            raise ValueError(f"'{worded}' must be a string")
        if table in _REMARKS and _holds_secret(row[worded]):
            row[worded] = STAND_IN
    for column in _IN_THE_FILE.get(table, ()):
        if (text := row.get(column)) is not None:
            if not isinstance(text, str) or not text or defused(one_line(text)) != text:
                raise ValueError(f"'{column}' must be one line, without control characters or markers")
            if _holds_secret(text):
                row[column] = None
    if table == "memories" and ("\n" in row["text"] or printable(row["text"]) != row["text"] or not row["text"]):
        raise ValueError("'text' must be one line, without control characters")


def _check_shape(shape: TypeAdapter[Any], column: str, value: object) -> None:
    try:
        shape.validate_python(value)
    except ValidationError as error:
        raise ValueError(f"'{column}': {error.errors()[0]['msg']}") from None


def _check_path(path: object) -> None:
    if not isinstance(path, str) or path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise ValueError(f"the path {path!r} leaves the workspace")
