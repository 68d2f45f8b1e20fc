"""Export one snapshot of a workspace as JSON Lines."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from slowwave import files
from slowwave.errors import FileError, InputError, NotFoundError
from slowwave.owner.transfer.format import NAME, Closing, Header
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.progress import progress
from slowwave.results import TransferResult
from slowwave.store import workspaces
from slowwave.store.queries import queries_beside
from slowwave.store.schema import WORKSPACE_TABLES
from slowwave.store.session import Session
from slowwave.text import digest

SQL = queries_beside(__file__)

_FETCH_SIZE = 1000


def block_digest(file: MemoryFile) -> str | None:
    """Return a hash of the block, or None if none can be read. A faulty MEMORY.md must not prevent an export."""
    try:
        document = file.read()
    except (InputError, FileError):
        return None
    return digest(*document.lines) if document.has_block else None


def export_to_stream(session: Session, file: MemoryFile, stream: IO[bytes]) -> TransferResult:
    store, workspace = session.store, session.workspace
    if workspace.id == workspaces.UNKNOWN:
        raise NotFoundError(f"Nothing is stored for {workspace.folder}. `slowwave workspace list` shows what is.")
    counts = dict.fromkeys(WORKSPACE_TABLES, 0)
    with store.connection.transaction(), progress("Exporting") as advance:
        store.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        store.revision()  # The first query fixes the snapshot.
        header = Header(
            workspace=workspace.name,
            exported_at=session.now,
            salt=workspace.salt,
            block=block_digest(file),
            policy=workspace.policy_keys,
        )
        stream.write(header.model_dump_json().encode() + b"\n")
        for table in WORKSPACE_TABLES:
            stored = store.table(table)
            query = SQL["rows"].format(table=table, columns=", ".join(stored.columns), key=", ".join(stored.key))
            with store.connection.cursor("export") as cursor:
                cursor.execute(query, {"workspace": workspace.id, "table": table})
                while rows := cursor.fetchmany(_FETCH_SIZE):
                    stream.write("".join(f"{row['line']}\n" for row in rows).encode())
                    counts[table] += len(rows)
                    advance(len(rows))
    stream.write(Closing(end=counts).model_dump_json().encode() + b"\n")
    stream.flush()
    return TransferResult(workspace=workspace.name, counts=counts, warnings=[])


def export_to_file(session: Session, file: MemoryFile, path: Path) -> TransferResult:
    with whole_file(path, "an export", _is_export) as stream:
        return export_to_stream(session, file, stream)


@contextmanager
def whole_file(path: Path, kind: str, is_of_kind: Callable[[Path], bool]) -> Iterator[IO[bytes]]:
    """Yield a stream to a private file, which appears whole or not at all. It may replace only a file of its kind."""
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not (target.is_file() and (not target.stat().st_size or is_of_kind(target))):
            raise InputError(f"{path} exists and is not {kind}, so it was left alone. Choose another name.")
        descriptor, name = tempfile.mkstemp(files.TEMPORARY_SUFFIX, f".{target.name[:40]}.", target.parent)
        try:
            with os.fdopen(descriptor, "wb") as stream:
                yield stream
                stream.flush()
                os.fsync(descriptor)
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise FileError(
            f"{path} could not be written: {error.strerror}. Check its folder, the permissions and the free space."
        ) from error


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return f'"{NAME}"'.encode() in file.read(100)
