"""`import`: an export into an empty workspace, wholly or not at all."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import groupby, islice
from pathlib import Path

import psycopg

from slowwave.errors import BusyError, InputError
from slowwave.health.schedule import overrides, set_overrides, set_work_pool, work_pool
from slowwave.ingest.scan import scan_notes
from slowwave.progress import progress
from slowwave.promotion.published import PENDING, PUBLISHED
from slowwave.repair.withholding import withhold_imported
from slowwave.session import Session
from slowwave.store import connections, workspaces
from slowwave.store.queries import queries_beside
from slowwave.store.schema import WORKSPACE_TABLES
from slowwave.store.store import Lock, Store, as_json
from slowwave.text import one_line
from slowwave.transfer.exporting import block_digest, columns_of
from slowwave.transfer.format import Header, Record
from slowwave.transfer.reading import Reader
from slowwave.transfer.results import TransferResult
from slowwave.transfer.screening import screen

SQL = queries_beside(__file__)

_BATCH_SIZE = 1000

Numbered = tuple[int, Record]


def import_file(session: Session, path: str | Path) -> TransferResult:
    """`-` is stdin. A folder becomes known only if the import succeeds."""
    session.require_enabled()
    if session.cache_folder.exists():  # named for the salt, which is about to change
        shutil.rmtree(session.cache_folder)
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
            reader = Reader(stream, "stdin" if path == "-" else str(path))
            _import(session, reader)
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}. Name an export, or - for stdin.") from error
    withhold_imported(session)
    _warn_of_missing_notes(session)
    counts = {table: reader.counts[table] for table in WORKSPACE_TABLES}
    return TransferResult(workspace=session.workspace.name, counts=counts, warnings=session.warnings)


def _import(session: Session, reader: Reader) -> None:
    store = session.store
    with session.transaction(), progress("Importing") as advance:
        session.workspace = workspaces.make_known(store.connection, session.workspace, session.now)
        store.workspace_id = session.workspace.id
        pool, said = work_pool(store), overrides(store)
        _claim(session)
        store.execute(SQL["set_salt"], salt=reader.header.salt)
        for table, loaded, batch in _batches(reader):
            store.refresh_statistics(loaded)
            _insert(store, reader, table, batch)
            advance(len(batch))
        for fault in store.rows(SQL["faults"]):
            raise InputError(f"Memory {one_line(fault['id'])} {fault['cause']}. Nothing was imported. Export again.")
        if reader.header.version == 1:
            _learn_from_history(store)
        set_work_pool(store, pool)  # where it is deployed is this server's affair
        set_overrides(store, said)
        _match_block(session, reader.header)
        store.refresh_statistics(1)


def _learn_from_history(store: Store) -> None:
    from slowwave.store.migrations.versions.v0003 import EARLIER_LESSONS  # loads Alembic

    store.execute(f"{EARLIER_LESSONS} AND l.workspace_id = %(workspace)s ON CONFLICT DO NOTHING")


def _claim(session: Session) -> None:
    """What idle runs left in an empty workspace makes way."""
    store, name = session.store, session.workspace.name
    if not store.value(SQL["try_lock_until_commit"], lock=Lock.RUN):
        raise BusyError(f"A run holds the workspace '{name}'. Import once that has finished.")
    store.lock_identities()
    if store.value(SQL["is_in_use"]):
        raise InputError(
            f"The workspace '{name}' is not empty, and an import merges nothing. Import into another folder, "
            f"or first run `slowwave workspace remove {name}`."
        )
    for table in reversed(WORKSPACE_TABLES):
        store.execute(f"DELETE FROM {table} WHERE workspace_id = %(workspace)s")


def _batches(reader: Reader) -> Iterator[tuple[str, int, list[Numbered]]]:
    """Each with its table, and the number of that table's batches before it."""
    for table, records in groupby(reader.records(), key=lambda numbered: numbered[1].table):
        loaded = 0
        while batch := list(islice(records, _BATCH_SIZE)):
            if table not in WORKSPACE_TABLES:
                raise reader.fault(batch[0][0], f"there is no table {table!r}")
            yield table, loaded, batch
            loaded += 1


def _insert(store: Store, reader: Reader, table: str, batch: list[Numbered]) -> None:
    columns = columns_of(store, table)
    names = {column.strip('"') for column in columns}
    for line, record in batch:
        try:
            screen(table, record.row, names)
        except ValueError as error:
            raise reader.fault(line, str(error)) from None
    query = SQL["insert"].format(table=table, columns=", ".join(columns))
    if _refusal(store, query, batch):
        for numbered in batch:  # to find the line
            if cause := _refusal(store, query, [numbered]):
                raise reader.fault(numbered[0], f"PostgreSQL refused the row: {cause}")


def _refusal(store: Store, query: str, batch: list[Numbered]) -> str | None:
    try:
        with store.transaction():
            store.execute(query, rows=as_json([record.row for _, record in batch]))
    except (psycopg.DataError, psycopg.IntegrityError, psycopg.errors.ProgramLimitExceeded) as error:
        return connections.describe(error)
    return None


def _match_block(session: Session, header: Header) -> None:
    """Against another block than the export's, every difference would pass for a hand edit."""
    if block_digest(session) not in (None, header.block):
        session.store.set_mark(PUBLISHED, None)
        session.store.set_mark(PENDING, None)
        session.warn(
            "block_differs",
            f"The block in {session.target} is not the one that stood at the time of the export. "
            "The next dream takes its lines as they are, and counts none as rejected.",
        )


def _warn_of_missing_notes(session: Session) -> None:
    if folder := session.workspace.folder:
        scan = scan_notes(folder, session.policy)
        if missing := sum(map(scan.is_missing, session.store.column(SQL["notes"]))):
            session.warn(
                "notes_missing",
                f"{missing:,} of the export's notes are not in {folder}. An export holds no files: "
                "copy them there before the next dream, which would quarantine their memories.",
            )
