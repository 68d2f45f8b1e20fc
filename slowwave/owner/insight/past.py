"""Feeds a workspace's history into a replay one night at a time, so that the replay never sees the future."""

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import chain, takewhile

from slowwave.dream import Dream
from slowwave.notes.days import note_day
from slowwave.pipeline.ingest import embeddings
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.policy import Policy
from slowwave.store import decisions, memories
from slowwave.store.connections import Row
from slowwave.store.memories import Draft
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import pages_of
from slowwave.store.store import as_json

SQL = queries_beside(__file__)

_EMBEDDINGS_AT_ONCE = 1000
_UNDATED_REACH = timedelta(days=7)


_DECISIONS: dict[str, decisions.Decision] = {
    "pinned": "pin",
    "unpinned": "unpin",
    "rejected": "never",
    "archived": "archive",
    "restored": "restore",
    "unrejected": "restore",
}


class Past:
    """Copies notes and events from the real workspace (`stored`) to an empty one (`dry`) as its clock advances."""

    def __init__(self, stored: Dream, dry: Dream) -> None:
        self._stored, self._copy, self._models = stored.session, dry.session, dry.embedder.models
        self._notes = deque(sorted(self._dated_notes(dry.policy)))
        self._wordings, self._decisions, self._evidence = (
            deque(stored.store.rows(SQL[name], now=stored.session.now))
            for name in ("wordings", "decisions_by_hand", "evidence")
        )
        self.unplaced: list[Row] = []
        """Evidence that is due, but whose memory is not in the copy yet."""
        dry.store.insert("tombstones", stored.store.table("tombstones").read("body_hash"))

    def days(self) -> list[date]:
        """Return the days that have notes or events left to replay.

        Undated notes extend the range by a week at most, since copying a file changes its date.
        """
        days = {self._copy.local_day(event["at"]) for event in chain(self._wordings, self._evidence)}
        days |= {day for day, path in self._notes if note_day(path, date.max).day}
        undated = {day for day, _ in self._notes} - days
        reach = max(days) + _UNDATED_REACH if days else date.max
        return sorted(days | {day for day in undated if day <= reach})

    def link_notes(self) -> None:
        source, folder = self._stored.workspace.folder, self._copy.workspace.folder
        while source and folder and self._notes and self._notes[0][0] < self._copy.today:
            _, path = self._notes.popleft()
            link = folder / path
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source / path)

    def write_memories(self) -> None:
        rows = self._until_now(self._wordings)
        entered = memories.taken(self._copy.store, [row["id"] for row in rows])
        drafts, rewordings = [], []
        for row in rows:
            if row["id"] in entered:
                rewordings.append(row)
            else:
                entered.add(row["id"])
                drafts.append(self._draft(row))
        memories.add(self._copy, drafts, "created", {})
        for row in rewordings:
            memories.reword(self._copy, row["id"], row["text"], row["origin"], "reworded")

    def decide_by_hand(self) -> None:
        for row, (id, _) in self._identify(self._until_now(self._decisions), unknown=[]):
            decisions.record(self._copy, _DECISIONS[row["action"]], [id])

    def take_evidence(self) -> list[Row]:
        """Return the evidence that has come due since the last call, as rows for the copy."""
        rows, self.unplaced = [*self.unplaced, *self._until_now(self._evidence)], []
        return [
            row | {"stated_id": id, "memory_id": survivor_id, "day": self._copy.local_day(row["at"])}
            for row, (id, survivor_id) in self._identify(rows, unknown=self.unplaced)
        ]

    def recalls_before(self, end: datetime) -> list[str]:
        """Look ahead, for measuring: return the memory id of each recall before `end` that the copy can match."""
        rows = [row for row in takewhile(lambda row: row["at"] < end, self._evidence) if row["kind"] == "recall"]
        return [survivor_id for _, (_, survivor_id) in self._identify(rows, unknown=[])]

    def copy_embeddings(self) -> None:
        store = self._copy.store
        for page in pages_of(store.table("memories").where(embedding_model="").values("id"), _EMBEDDINGS_AT_ONCE):
            rows = self._stored.store.rows(SQL["embeddings"], ids=page.ids, models=list(self._models))
            store.execute(embeddings.SQL["store"], rows=as_json(rows), ids=page.ids)

    def _dated_notes(self, policy: Policy) -> Iterator[tuple[date, str]]:
        """Yield each note's date and path. An undated note gets the day on which it was last saved."""
        folder = self._stored.workspace.folder
        if folder is None:
            return
        scan = Notebook(folder, policy).scan()
        for path in scan.unreadable:
            self._stored.warn("note_unreadable", f"{folder / path} could not be read, so it was left out.")
        for path in scan.stamps:
            saved = datetime.fromtimestamp((folder / path).stat().st_mtime, UTC)
            day = note_day(path, date.max).day or self._copy.local_day(saved)
            if day <= self._stored.today:
                yield day, path

    def _until_now(self, events: deque[Row]) -> list[Row]:
        past = list(takewhile(lambda event: event["at"] < self._copy.now, events))
        return [events.popleft() for _ in past]

    def _draft(self, row: Row) -> Draft:
        text, day = row["text"], self._copy.local_day(row["at"])
        return Draft(text, text, row["origin"], day, row["id"], confidence=row["confidence"], expires=row["expires_on"])

    def _identify(self, rows: Sequence[Row], unknown: list[Row]) -> Iterator[tuple[Row, tuple[str, str]]]:
        """Yield each row with the id of its memory in the copy, and the id of the memory that now stands for that."""
        store = self._copy.store
        by_body = memories.by_body(store, {row["body_hash"] for row in rows})
        same_id = memories.taken(store, {row["id"] for row in rows})
        for row in rows:
            twins = by_body.get(row["body_hash"], [])
            known = next((k for k in twins if k.id == row["id"]), None) or next(
                (k for k in twins if k.subject == row["subject"] or not (k.subject and row["subject"])), None
            )
            if known:
                yield row, (known.id, known.survivor_id)
            elif row["id"] in same_id:  # The copy has it under an earlier wording.
                yield row, (row["id"], row["id"])
            else:
                unknown.append(row)
