"""The ingest stage, which brings the store up to date with the notes that changed."""

import hashlib
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from slowwave.errors import FileError, InputError
from slowwave.model.protocols import Judge
from slowwave.model.statement import Reading, Refused
from slowwave.notes.conflicts import find_conflicts
from slowwave.notes.days import note_day
from slowwave.notes.reader import READER_VERSION, read_note
from slowwave.pipeline.ingest.notes import Notebook, Scan
from slowwave.pipeline.ingest.notes_folder import advice_on_notes_folder
from slowwave.pipeline.ingest.quarantine import Quarantined, keeping_quarantine
from slowwave.pipeline.ingest.sources import ReadNote, sync_sources
from slowwave.pipeline.ingest.statements import expire_judgements
from slowwave.pipeline.ingest.transcripts import parts_in_note, sync_transcripts
from slowwave.pipeline.ingest.turns import Part
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.results import Notice
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Page, Stage, pages_of
from slowwave.store.session import MAX_WARNINGS_PER_CODE, Session
from slowwave.store.store import Store, as_json
from slowwave.text import body_hash, printable

SQL = queries_beside(__file__)

_NOTES_PER_PAGE = 50
_UNREPORTED = "unreported_ingest"
_READING_COUNTS = ("notes_read", "staged", "refused", "passages_stored")


@dataclass(frozen=True, slots=True)
class Ingest:
    session: Session
    notebook: Notebook
    judge: Judge
    file: MemoryFile
    quarantined: Quarantined
    as_note: Callable[[str, str], tuple[str, datetime | None]]
    """Converts a file's path and text from the host's format to a note, with its time of writing if that is known."""

    def stage(self) -> Stage:
        return Stage("ingest", self._ingest, self._pages_of_a_run, adds_rows=True)

    def catch_up(self) -> None:
        """Ingest changed notes outside a run, as before a search. An unreadable note only causes a warning."""
        for loaded, page in enumerate(self._pages()):
            try:
                self.session.store.refresh_statistics(loaded)
                with self.session.transaction():
                    counts, warned = self.session.counts.copy(), len(self.session.warnings)
                    self._ingest(page)
                    self._save_for_next_report(self.session.counts - counts, self.session.warnings[warned:])
            except FileError as error:
                self.session.warn("note_unreadable", str(error))

    def edited_since_read(self) -> set[str]:
        """Return the notes that changed since they were ingested, which can happen during a long run."""
        store, scan = self.session.store, self.notebook.scan()

        def is_intact(path: str, digest: str) -> bool:
            loaded = self._load(scan, path)
            return loaded is not None and note_digest(loaded[0]) == digest

        touched = {path for path, stamp in stored_stamps(store).items() if scan.stamps.get(path) != stamp}
        return {
            row["path"]
            for row in store.rows(SQL["digests"], paths=list(touched - self.notebook.unread))
            if not is_intact(row["path"], row["digest"])
        }

    def _save_for_next_report(self, counts: Counter[str], warnings: list[Notice]) -> None:
        """Save the counts and warnings of an ingest outside a run, so that the next run's report includes them."""
        if counts["notes_read"]:
            earlier = self.session.store.saved(_UNREPORTED) or {"counts": {}, "warnings": []}
            counts = Counter({name: counts[name] for name in _READING_COUNTS}) + Counter(earlier["counts"])
            unreported = [*earlier["warnings"], *warnings][-MAX_WARNINGS_PER_CODE:]
            self.session.store.save(_UNREPORTED, {"counts": counts, "warnings": unreported})

    def _pages_of_a_run(self) -> Iterator[Page]:
        with self.session.transaction(), keeping_quarantine(self.session.store, self.quarantined):
            self.session.store.lock_identities()
            if unreported := self.session.store.saved(_UNREPORTED):
                self.session.store.save(_UNREPORTED, None)
                self.session.counts.update(unreported["counts"])
                for warning in unreported["warnings"]:
                    self.session.warn(**warning)
        return self._pages()

    def _pages(self) -> Iterator[Page]:
        folder = self.notebook.folder
        expire_judgements(self.session, self.judge)
        scan = self.notebook.scan()
        if scan.folder_missing:
            self.session.warn(
                "notes_folder_missing",
                f"{self.notebook.notes_folder} is not there, so no note was read. "
                + advice_on_notes_folder(folder, self.notebook.policy),
            )
        for path in scan.broken_links:
            self.session.warn(
                "link_broken", f"{path} is a link that leads to nothing, or back to itself. Remove or fix it."
            )
        self.session.counts["notes"] = len(scan.stamps)
        unseen = stored_stamps(self.session.store)
        changed, unreadable = [], scan.unreadable.copy()
        for path in sorted(path for path, current in scan.stamps.items() if unseen.pop(path, None) != current):
            if printable(path) != path:
                remedy = "Rename the note" + ("" if sys.getfilesystemencoding() == "utf-8" else ", or set PYTHONUTF8=1")
                self.session.warn("note_skipped", f"The name {path!r} is not plain text in this locale. {remedy}.")
            elif not self.notebook.is_on_disk(path) or os.access(Path(folder or "", path), os.R_OK, effective_ids=True):
                changed.append(path)
            else:
                unreadable.append(path)
        self.notebook.unread.update(unreadable)
        # Deleted notes go first, so that a moved line finds its old memory unclaimed. Each unreadable note gets its own
        # page.
        paths = sorted(filter(scan.is_missing, unseen)) + changed
        yield from pages_of(paths, _NOTES_PER_PAGE, scan)
        yield from (Page([printable(path)]) for path in unreadable)

    def _ingest(self, page: Page) -> None:
        store = self.session.store
        store.lock_identities()
        scan = page.context if isinstance(page.context, Scan) else self.notebook.scan()
        for path in set(page.ids) & set(scan.unreadable):
            where = Path(self.notebook.folder or "", path)
            raise scan.faults.get(path) or FileError(f"{where} could not be read. Check its permissions and its disk.")
        # A failed page may name a folder, which can be read by the time that the page is redone.
        prefixes = tuple(f"{path}/" for path in page.ids)
        paths = page.ids + [path for path in scan.stamps if path.startswith(prefixes)]
        digests = {row["path"]: row["digest"] for row in store.rows(SQL["digests"], paths=paths)}
        gone = [path for path in paths if scan.is_missing(path)]
        notes, rows = [], []
        turns: dict[str, list[Part]] = {path: [] for path in gone}
        for path in paths:
            if (loaded := self._load(scan, path)) is None:
                continue
            text, stamp = loaded
            digest = note_digest(text)
            if digests.get(path) != digest:
                note = self._read(path, text, first_time=path not in digests)
                if any(remark.code == "note_too_long" for remark in note.reading.remarks):
                    continue  # Skip the note, so that its memories are kept.
                notes.append(note)
                turns[path] = self._turns_in(note, text)
            rows.append({"path": path, "stamp": stamp, "digest": digest})
        store.execute(SQL["forget_notes"], paths=gone)
        store.execute(SQL["remember_notes"], rows=as_json(rows))
        if notes or gone:
            with keeping_quarantine(store, self.quarantined):
                sync_sources(self.session, self.file, self.judge, notes, gone)
                sync_transcripts(self.session, self.judge, turns)
        self.session.counts["notes_read"] += len(notes)

    def _load(self, scan: Scan, path: str) -> tuple[str, str] | None:
        """Return a note's text and stamp, or None if it is gone or invalid. An invalid note keeps its memories."""
        try:
            return self.notebook.load(path, scan.stamps[path]) if path in scan.stamps else None
        except InputError as error:
            self.session.warn("note_skipped", f"{error} Until then it is skipped, and its memories stay as they are.")
            self.session.counts["notes_skipped"] += 1
            self.notebook.unread.add(path)
            return None

    def _read(self, path: str, text: str, *, first_time: bool) -> ReadNote:
        note, written_at = self.as_note(path, text)
        reading = read_note(note)
        for remark in reading.remarks:
            self.session.warn(remark.code, f"{path}, line {remark.line}: {remark.message}")
        if any(remark.code == "unfinished_merge" for remark in reading.remarks):
            reading = self._without_conflicted(path, text, reading)
        dated = note_day(path, self.session.today)
        if dated.doubt and first_time:
            self.session.warn("note_date_doubtful", f"{path}: {dated.doubt}")
        day = self.session.local_day(min(written_at, self.session.now)) if written_at else dated.day
        return ReadNote(path, day, reading, empty=not text.strip())

    def _turns_in(self, note: ReadNote, text: str) -> list[Part]:
        spans = [(it.start_line, it.end_line) for it in note.reading.refusals if it.reason is Refused.TRANSCRIPT]
        day = note.day or self.session.today
        return parts_in_note(self.session, note.path, self.as_note(note.path, text)[0], spans, day) if spans else []

    def _without_conflicted(self, path: str, text: str, reading: Reading) -> Reading:
        """Drop the statements inside a git conflict, except those that the note already contained."""
        conflicts = find_conflicts(split_lines(text))
        undecided = {index + 1 for markers in conflicts for index in range(markers[0], markers[-1])}
        held = set(map(body_hash, self.session.store.column(SQL["bodies"], path=path)))
        settled = (s for s in reading.statements if s.start_line not in undecided or body_hash(s.body) in held)
        return replace(reading, statements=tuple(settled))


def stored_stamps(store: Store) -> dict[str, str]:
    """Return the change stamp that each note had when it was last read, by its path."""
    stamps: dict[str, str] = store.value(SQL["stamps"])
    return stamps


def note_digest(text: str) -> str:
    return f"{READER_VERSION} {hashlib.sha256(text.encode()).hexdigest()}"
