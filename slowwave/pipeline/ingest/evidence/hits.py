"""Finds the stored memories that search hits refer to, by matching their text."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.reader import read_note
from slowwave.pipeline.ingest.evidence.credit import HitText, Words
from slowwave.pipeline.ingest.evidence.events import Hit
from slowwave.store import memories
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.text import body_hash, words

SQL = queries_beside(__file__)


class Stated(NamedTuple):
    """A memory found in a hit. `stated_id` has the wording; `memory_id` differs if that was merged into another."""

    stated_id: str
    memory_id: str
    text: str


@lru_cache(maxsize=4096)
def _words(body: str) -> Words:
    """Split a body into words. The result is cached, since many searches lead to the same notes."""
    return tuple(words(body))


class HitFinder:
    """Finds the memories in one batch of search hits. It uses only stored data, and opens no file that a hit names."""

    def __init__(self, session: Session, hits: Sequence[Hit]) -> None:
        self._session = session
        self._found: dict[tuple[str | None, str, str], list[Stated] | None] = {}
        self._in_note: dict[str, list[tuple[Words, Stated]]] = defaultdict(list)
        self._by_id: dict[str, Stated] = {}
        if paths := {self._path(hit) for hit in hits if not hit.id}:
            for row in session.store.rows(SQL["in_notes"], paths=list(paths)):
                self._in_note[row.pop("path")].append((_words(row.pop("body")), Stated(**row)))
        if ids := {hit.id for hit in hits if hit.id}:
            rows = session.store.rows(SQL["by_id"], ids=list(ids))
            self._by_id = {row["stated_id"]: Stated(**row) for row in rows}

    def find(self, hit: Hit) -> list[Stated] | None:
        """Return the memories in a hit: an empty list if none is stored, or None if its text could not be a memory."""
        key = (hit.id, hit.path, hit.text)
        if key not in self._found:
            self._found[key] = self._search(hit)
        return self._found[key]

    def _search(self, hit: Hit) -> list[Stated] | None:
        if hit.id in self._by_id:
            return [self._by_id[hit.id]]
        text = HitText(hit.text)
        nearby = self._in_note[self._path(hit)]
        # This comes first, since a heading joined to its prose on one line would be taken for a placeholder.
        if held := [stated for body, stated in nearby if text.holds(body)]:
            return held
        if is_placeholder(hit.text):
            return [] if hit.id else None
        found = [stated for body, stated in nearby if text.is_cut_from(body)] or self._anywhere(hit)
        return None if found == [] and self._was_refused(hit) else found

    def _was_refused(self, hit: Hit) -> bool:
        """Return whether the hit's lines overlap text that was refused at ingest, such as code or a transcript."""
        first, last = hit.start_line or 0, hit.end_line or 0
        return bool(self._session.store.value(SQL["refused"], path=self._path(hit), first=first, last=last))

    def _anywhere(self, hit: Hit) -> list[Stated] | None:
        """Match the hit against all memories, in case its note was renamed, its line moved or it is from MEMORY.md."""
        statements = read_note(hit.text).statements
        if not statements:
            return None
        hashes = {body_hash(statement.body) for statement in statements}
        ids = [same_body[0].id for same_body in memories.by_body(self._session.store, hashes).values()]
        return [Stated(**row) for row in self._session.store.rows(SQL["by_id"], ids=ids)]

    def _path(self, hit: Hit) -> str:
        path = posixpath.normpath(hit.path.replace("\\", "/"))
        return path.removeprefix(f"{self._session.workspace.folder}/")
