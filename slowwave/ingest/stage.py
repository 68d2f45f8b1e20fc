"""Ingest: bring the store up to date with the notes that changed."""

import hashlib
import os
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from slowwave import files
from slowwave.errors import FileError, InputError
from slowwave.ingest.notes import Scan, is_settled, scan_notes, stamp
from slowwave.ingest.sources import ReadNote, sync_sources
from slowwave.ingest.statements import expire_judgements
from slowwave.memory_file.document import split_lines
from slowwave.model.statement import Reading
from slowwave.notes.conflicts import find_conflicts
from slowwave.notes.days import note_day
from slowwave.notes.reader import MAX_NOTE_BYTES, READER_VERSION, read_note
from slowwave.results import Notice
from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import MAX_WARNINGS_PER_CODE, Session
from slowwave.store.queries import queries_beside
from slowwave.store.store import as_json
from slowwave.text import body_hash, printable

SQL = queries_beside(__file__)

_NOTES_PER_PAGE = 50
_UNREPORTED = "unreported_ingest"
_READING_COUNTS = ("notes_read", "staged", "refused")


def catch_up(session: Session) -> None:
    """Ingest outside a run. An unreadable note is a warning here; it is the dream that fails on it."""
    for loaded, page in enumerate(_pages(session)):
        try:
            session.store.refresh_statistics(loaded)
            with session.transaction():
                counts, warned = session.counts.copy(), len(session.warnings)
                _ingest(session, page)
                _leave_for_next_run(session, session.counts - counts, session.warnings[warned:])
        except FileError as error:
            session.warn("note_unreadable", str(error))


def edited_since_read(session: Session) -> set[str]:
    """Embedding can take an hour, and the agent may take a line back meanwhile."""
    folder, store = session.workspace.folder, session.store
    assert folder is not None
    stamps = scan_notes(folder, session.policy).stamps

    def is_intact(path: str, digest: str) -> bool:
        loaded = _load(session, folder, path) if path in stamps else None
        return loaded is not None and _digest(loaded[0]) == digest

    touched = {row["path"] for row in store.rows(SQL["stamps"]) if stamps.get(row["path"]) != row["stamp"]}
    return {
        row["path"]
        for row in store.rows(SQL["digests"], paths=list(touched - session.unread))
        if not is_intact(row["path"], row["digest"])
    }


def _leave_for_next_run(session: Session, counts: Counter[str], warnings: list[Notice]) -> None:
    """Searches read most notes first, and nobody sees their output. The night's report should still tell."""
    if counts["notes_read"]:
        earlier = session.store.mark(_UNREPORTED) or {"counts": {}, "warnings": []}
        counts = Counter({name: counts[name] for name in _READING_COUNTS}) + Counter(earlier["counts"])
        unreported = [*earlier["warnings"], *warnings][-MAX_WARNINGS_PER_CODE:]
        session.store.set_mark(_UNREPORTED, {"counts": counts, "warnings": unreported})


def _pages_of_a_run(session: Session, options: Options) -> Iterator[Page]:
    with session.transaction():
        if unreported := session.store.mark(_UNREPORTED):
            session.store.set_mark(_UNREPORTED, None)
            session.counts.update(unreported["counts"])
            for warning in unreported["warnings"]:
                session.warn(**warning)
    return _pages(session)


def _pages(session: Session) -> Iterator[Page]:
    folder = session.workspace.folder
    if folder is None:
        return
    expire_judgements(session)
    scan = scan_notes(folder, session.policy)
    if scan.folder_missing:
        session.warn(
            "notes_folder_missing",
            f"{folder / session.policy.notes.folder} is not there, so no note was read. "
            "Create it, give -w the folder that holds it, or set notes.folder in slowwave.toml.",
        )
    for path in scan.broken_links:
        session.warn("link_broken", f"{path} is a link that leads to nothing, or back to itself. Remove or mend it.")
    session.counts["notes"] = len(scan.stamps)
    stored = {row["path"]: row["stamp"] for row in session.store.rows(SQL["stamps"])}
    changed, unreadable = [], scan.unreadable.copy()
    for path in sorted(path for path, current in scan.stamps.items() if stored.get(path) != current):
        if printable(path) != path:
            remedy = "Rename the note" + ("" if sys.getfilesystemencoding() == "utf-8" else ", or set PYTHONUTF8=1")
            session.warn("note_skipped", f"The name {path!r} is not plain text in this locale. {remedy}.")
        elif os.access(folder / path, os.R_OK, effective_ids=True):
            changed.append(path)
        else:
            unreadable.append(path)
    session.unread.update(unreadable)
    # Losses go first, so that a line that moved finds its memory free; unreadable notes fail alone.
    paths = sorted(filter(scan.is_missing, stored)) + changed
    yield from (Page(paths[i : i + _NOTES_PER_PAGE], scan) for i in range(0, len(paths), _NOTES_PER_PAGE))
    yield from (Page([printable(path)]) for path in unreadable)


def _ingest(session: Session, page: Page) -> None:
    store, folder = session.store, session.workspace.folder
    assert folder is not None
    store.lock_identities()
    scan = page.context if isinstance(page.context, Scan) else scan_notes(folder, session.policy)
    for path in set(page.ids) & set(scan.unreadable):
        raise FileError(f"{folder / path} could not be read. Check its permissions and its disk.")
    # A failed page may name a folder, which can be read by the time that the page is redone.
    prefixes = tuple(f"{path}/" for path in page.ids)
    paths = page.ids + [path for path in scan.stamps if path.startswith(prefixes)]
    digests = {row["path"]: row["digest"] for row in store.rows(SQL["digests"], paths=paths)}
    gone = [path for path in paths if scan.is_missing(path)]
    notes, rows = [], []
    for path in paths:
        if path not in scan.stamps or (loaded := _load(session, folder, path)) is None:
            continue
        text, status = loaded
        digest = _digest(text)
        if digests.get(path) != digest:
            note = _read(session, path, text, first_time=path not in digests)
            if any(remark.code == "note_too_long" for remark in note.reading.remarks):
                continue  # skipped, not emptied
            notes.append(note)
        rows.append({"path": path, "stamp": stamp(status) if is_settled(status) else "", "digest": digest})
    store.execute(SQL["forget_notes"], paths=gone)
    store.execute(SQL["remember_notes"], rows=as_json(rows))
    if notes or gone:
        sync_sources(session, notes, gone)
    session.counts["notes_read"] += len(notes)


def _digest(text: str) -> str:
    return f"{READER_VERSION} {hashlib.sha256(text.encode()).hexdigest()}"


def _load(session: Session, folder: Path, name: str) -> tuple[str, os.stat_result] | None:
    """None leaves the note's memories as they are."""
    path = folder / name
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            content = file.read(min(status.st_size, MAX_NOTE_BYTES) + 1)
        if len(content) > MAX_NOTE_BYTES:
            raise InputError(f"{path} is larger than {MAX_NOTE_BYTES:,} bytes. Split it into several notes.")
        return files.decode(content, path).removeprefix("\ufeff"), status
    except FileNotFoundError:
        return None  # deleted since the scan; the next one sees that
    except OSError as error:
        raise files.unreadable(path, error) from error
    except InputError as error:
        session.warn("note_skipped", f"{error} Until then it is skipped, and its memories stay as they are.")
        session.counts["notes_skipped"] += 1
        session.unread.add(name)
        return None


def _read(session: Session, path: str, text: str, *, first_time: bool) -> ReadNote:
    reading = read_note(text)
    for remark in reading.remarks:
        session.warn(remark.code, f"{path}, line {remark.line}: {remark.message}")
    if any(remark.code == "unfinished_merge" for remark in reading.remarks):
        reading = _without_undecided(session, path, text, reading)
    dated = note_day(path, session.today)
    if dated.doubt and first_time:
        session.warn("note_date_doubtful", f"{path}: {dated.doubt}")
    return ReadNote(path, dated.day, reading, empty=not text.strip())


def _without_undecided(session: Session, path: str, text: str, reading: Reading) -> Reading:
    """Neither side of a conflict adds a memory, and none that the note held before is lost."""
    conflicts = find_conflicts(split_lines(text))
    undecided = {index + 1 for markers in conflicts for index in range(markers[0], markers[-1])}
    held = set(map(body_hash, session.store.column(SQL["bodies"], path=path)))
    settled = (s for s in reading.statements if s.start_line not in undecided or body_hash(s.body) in held)
    return replace(reading, statements=tuple(settled))


INGEST = Stage("ingest", _ingest, _pages_of_a_run, adds_rows=True)
