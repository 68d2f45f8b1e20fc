"""Gives each workspace folder an id, so that the workspace is recognised after the folder is moved.

The id is kept in a small file in the folder, and in the store. A copied folder has the same file, but does not count as
a move, because the original still exists.
"""

import re
import secrets
from pathlib import Path

from slowwave import files
from slowwave.errors import FileError
from slowwave.store.connections import Connection, Row
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

FILE_NAME = ".slowwave-id"

_KEY = "folder_id"
_ID = re.compile(rb"\b[0-9a-f]{32}\b")


def moved_to(connection: Connection, folder: Path) -> Row | None:
    """Return the workspace that has moved to this folder, if any: its id file is here and no longer in its old one."""
    try:
        id = _id_in(files.read_bytes(folder / FILE_NAME))
        left = (row for row in _holders(connection, id) if not _holds(Path(row["folder"]), id))
        return next(left, None)
    except FileError:
        return None  # An unreadable file counts as no move, and `label` reports it.


def label(store: Store, folder: Path) -> None:
    """Make sure that the folder's id file exists and has an id that no other workspace uses."""
    content = files.read_bytes(folder / FILE_NAME)
    # An id from another store is adopted, so that two machines that share a folder do not keep rewriting the file.
    known = store.saved(_KEY)
    id = _id_in(content) or known
    if id is None or _holders(store.connection, id, but=store.workspace_id):
        id = secrets.token_hex(16)
    if id != _id_in(content):
        if (folder / FILE_NAME).is_symlink() or (content and not _id_in(content)):
            raise FileError(f"{folder / FILE_NAME} is a link, or was not written by slowwave. Move it away.")
        line = f"{id}  slowwave knows this folder by this id if it is moved.\n"
        files.write_file(folder / FILE_NAME, line.encode(), replacing=content)
    if id != known:
        store.save(_KEY, id)


def _id_in(content: bytes | None) -> str | None:
    found = _ID.search(content or b"")
    return found[0].decode() if found else None


def _holds(folder: Path, id: str | None) -> bool:
    return _id_in(files.read_bytes(folder / FILE_NAME)) == id


def _holders(connection: Connection, id: str | None, *, but: int | None = None) -> list[Row]:
    parameters = {"key": _KEY, "id": as_json(id), "workspace": but}
    return connection.execute(SQL["other_holders"], parameters).fetchall() if id else []
