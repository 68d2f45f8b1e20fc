"""Taking a text out of the files that slowwave wrote, and finding it in those that it did not."""

import html
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from slowwave import files
from slowwave.errors import FileError, InputError
from slowwave.ingest.notes import scan_notes
from slowwave.language.traces import Traces
from slowwave.memory_file.document import REPORT_MARKERS, parse_document, split_lines
from slowwave.repair.stage import leftover_files
from slowwave.reports.markdown import reports_folder
from slowwave.results import Place
from slowwave.session import Session
from slowwave.store.store import Lock
from slowwave.text import fold

_THEME = re.compile(r"- `+ ?(.+?) ?`+: \d+ memories, in ")


def scrub_files(session: Session, traces: Traces, *, copies: bool = True) -> None:
    """Reports and copies are redacted. What can be made again, such as the cache, is deleted."""
    try:
        if session.cache_folder.exists():
            shutil.rmtree(session.cache_folder)
        if (reports := reports_folder(session)) is None:
            return
        with session.store.holding(Lock.FILE):
            for path in [*leftover_files(session), reports / "report.html"]:
                path.unlink(missing_ok=True)
            for path in [*sorted(reports.glob("????-??-??.md")), *(_copies_from_adopt(session) if copies else ())]:
                _scrub_file(session, path, traces)
            for path in sorted(reports.parent.parent.glob("????-??-??.md")):
                _scrub_inline_report(session, path, traces)
    except OSError as error:
        raise FileError(
            f"{error.filename} could not be removed: {error.strerror}. Check its permissions, then try again."
        ) from error


def shows_in_artifact(traces: Traces, data: object) -> bool:
    """A table's data is JSON in a string, in which the letters of other scripts are escaped."""
    text = re.sub(r"(?:\\u[0-9a-f]{4})+", lambda found: _unescaped(found[0]), html.unescape(str(data)))
    lines = split_lines(text)
    return traces.are_cut_to(text) or _scrubbed(lines, traces) != lines


def places_left(session: Session, traces: Traces) -> list[Place]:
    """Where the notes, and the Markdown files beside MEMORY.md, still hold the text."""
    if (folder := session.workspace.folder) is None:
        return []
    scan = scan_notes(folder, session.policy)
    beside = {path.name for path in folder.glob("*.md") if path.is_file()} | {session.policy.promotion.target}
    places = []
    for name in sorted({*scan.stamps, *beside}):
        try:
            text = (session.read_file(folder / name) or b"").decode(errors="replace")
        except FileError:
            scan.unreadable.append(name)
        else:
            places += [Place(path=name, line=line) for line in traces.lines_in(text)]
    for name in scan.unreadable:
        session.warn("note_unreadable", f"{folder / name} could not be read, so it may hold the text too.")
    return places


def _unescaped(escapes: str) -> str:
    return bytes.fromhex(escapes.replace("\\u", "")).decode("utf-16-be", errors="replace")


def _copies_from_adopt(session: Session) -> list[Path]:
    folders = {session.workspace.folder, session.target and session.target.parent}
    return sorted(path for folder in folders if folder for path in folder.glob("*.before-adopt-????????"))


def _scrub_file(session: Session, path: Path, traces: Traces) -> None:
    if content := session.read_file(path):
        lines = _without_themes(split_lines(files.decode(content, path)), traces)
        session.write_file(path, traces.redact("".join(lines)).encode(), replacing=content)


def _scrub_inline_report(session: Session, path: Path, traces: Traces) -> None:
    try:
        content = session.read_file(path) or b""
        note = parse_document(path, content, REPORT_MARKERS) if REPORT_MARKERS.start.encode() in content else None
    except (InputError, FileError) as error:
        session.warn("report_not_scrubbed", f"A report inside this note may still hold the text. {error}")
        return
    if note and note.has_block:
        session.write_file(path, note.content_with(_scrubbed(note.lines, traces)) or b"", replacing=content)


def _scrubbed(lines: Iterable[str], traces: Traces) -> list[str]:
    return [traces.redact(line) for line in _without_themes(lines, traces)]


def _without_themes(lines: Iterable[str], traces: Traces) -> Iterator[str]:
    """A theme is named with words of its memories."""
    for line in lines:
        theme = _THEME.match(line)
        if not (theme and any(fold(theme[1]) in fold(text) for text in traces.texts)):
            yield line
