"""Carries the owner's rejections to other machines, in a file that is synced with the folder.

Each line has a salt, a slow hash of a text, and a count that rises whenever the owner changes their mind. An odd count
means that the text is rejected. The highest count wins, so an older or a merged file does no harm.
"""

import hashlib
import re
import secrets
from collections.abc import Collection, Iterable
from pathlib import Path

from slowwave import files
from slowwave.errors import FileError
from slowwave.pipeline.memory_file.published import promoted_ids
from slowwave.store import decisions, memories, withheld
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.text import body_hash

SQL = queries_beside(__file__)

FILE_NAME = ".slowwave-rejections"

_KEY = "shared_rejections"
_HEADER = "# What the owner has dropped or archived, as hashes. Sync this file with the notes.\n"
_RECORD = re.compile(r"^([0-9a-f]{16}) ([0-9a-f]{16}) (\d{1,9})\r?$", re.MULTILINE)
_MOST_SALTS = 8
"""A folder has more than one only if several machines began the file at once."""


def share_rejections(session: Session, chosen: Collection[str]) -> bool:
    """Bring the store and the folder's file into agreement. Returns whether that changed a memory.

    Hashing is slow on purpose, so only the rejected memories and those `chosen` for the block are looked up.
    """
    store, folder = session.store, session.workspace.folder
    if folder is None:
        return False
    saved = store.saved(_KEY) or {"counts": {}, "hashes": {}}
    file, seen = _File(folder / FILE_NAME, saved["hashes"]), {*decisions.removed_entries(store), *saved["counts"]}
    # No other machine knows a memory from `write` unless it has stood in the block.
    rejected = {row["id"] for row in store.rows(SQL["rejected"]) if row["origin"] != "write" or row["id"] in seen}
    texts = memories.texts(store, {*rejected, *saved["counts"], *(chosen if file.records else ())})
    keys = {id: body_hash(text) for id, text in texts.items() if text != withheld.STAND_IN}
    if not keys:
        return False
    counts = {id: count for id, count in saved["counts"].items() if id in keys}
    cited: dict[str, set[str]] = {id: set() for id in keys}
    shared = set()
    for row in store.rows(SQL["cited"], ids=list(keys)):
        cited[row["id"]].add(key := body_hash(row["text"]))
        shared |= {key} if row["is_shared"] else set()
    # The hashes that this store's own decisions put in the file say nothing about its other memories.
    own = {key for id in {*counts, *rejected} & keys.keys() for key in (keys[id], *cited[id])}
    newly_wanted = decisions.owners_lines(store) - set(promoted_ids(store))
    taken: dict[str, int] = {}
    for id, key in keys.items():
        known, is_out = counts.get(id, 0), id in rejected
        if not (known or is_out) and own & {key, *cited[id]}:
            continue
        # Another machine's editor words an entry differently, so one is known by the lines that it cites as well.
        count = max(file.count(key), 0 if known else min(map(file.count, cited[id]), default=0))
        if is_out != known % 2 or (not known and id in newly_wanted):  # The owner has decided here.
            count = max(count, known)
            count += is_out != count % 2
        elif count > known and count % 2 != is_out:
            taken[id] = count
        if count := max(count, known):
            counts[id] = count
            file.raise_to(count, [key, *(cited[id] - shared if id not in taken else ())])
    if not store.dry:
        file.save()
    with session.transaction(), session.as_owner():
        for id, count in taken.items():
            decisions.record(session, "drop" if count % 2 else "restore", [id], why="decided on another machine")
        if (now := {"counts": counts, "hashes": file.hashes}) != saved:
            store.save(_KEY, now)
    return bool(taken)


class _File:
    def __init__(self, path: Path, cached: dict[str, str]) -> None:
        self._path, self._content, self._cached = path, files.read_bytes(path), cached
        self.hashes: dict[str, str] = {}
        """The slow hashes that were needed, for the next time."""
        self.records: dict[tuple[str, str], int] = {}
        # Any other line is skipped, so the markers of a git conflict leave the records of both sides.
        for salt, hash, count in _RECORD.findall((self._content or b"").decode(errors="replace")):
            self.records[salt, hash] = max(int(count), self.records.get((salt, hash), 0))
        salts = {salt for salt, _ in self.records} or {name.partition(" ")[0] for name in cached}
        self._salts = sorted(salts)[:_MOST_SALTS] or [secrets.token_hex(8)]

    def count(self, key: str) -> int:
        return max(self.records.get((salt, self._hash(salt, key)), 0) for salt in self._salts)

    def raise_to(self, count: int, keys: Iterable[str]) -> None:
        for key in keys:
            if self.count(key) < count:
                self.records[self._salts[0], self._hash(self._salts[0], key)] = count

    def save(self) -> None:
        lines = (f"{salt} {hash} {count}\n" for (salt, hash), count in sorted(self.records.items()))
        if self.records and (content := "".join([_HEADER, *lines]).encode()) != self._content:
            if self._path.is_symlink():
                raise FileError(f"{self._path} is a link, so slowwave does not write to it. Move it away.")
            files.write_file(self._path, content, replacing=self._content)

    def _hash(self, salt: str, key: str) -> str:
        if (name := f"{salt} {key}") not in self.hashes:
            self.hashes[name] = (
                self._cached.get(name)
                or hashlib.scrypt(key.encode(), salt=salt.encode(), n=2**13, r=8, p=1, dklen=8).hex()
            )
        return self.hashes[name]
