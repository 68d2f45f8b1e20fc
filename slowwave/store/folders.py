"""A folder's own id, by which its workspace is known again after a move.

It stands in a small file in the folder, and as a mark in the store. A copy has the same file, but its original
is still there to claim the workspace.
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
    """The workspace whose id this folder holds, if the folder that it had no longer does."""
    try:
        id = _id_in(files.read_bytes(folder / FILE_NAME))
        left = (row for row in _holders(connection, id) if not _holds(Path(row["folder"]), id))
        return next(left, None)
    except FileError:
        return None  # what cannot be read shows no move; `label` tells of it


def label(store: Store, folder: Path) -> None:
    """See that the folder holds an id that is this workspace's alone."""
    content = files.read_bytes(folder / FILE_NAME)
    # An id from another store is adopted, so that two machines that share a folder leave the file in peace.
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
    parameters = {"mark": _KEY, "id": as_json(id), "workspace": but}
    return connection.execute(SQL["other_holders"], parameters).fetchall() if id else []
