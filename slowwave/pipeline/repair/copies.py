"""Removes a text from the files that slowwave wrote, and finds it in the user's own files."""

import html
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from slowwave import files
from slowwave.errors import FileError, InputError
from slowwave.notes.language.traces import Traces
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.document import REPORT_MARKERS, parse_document, split_lines
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.targets import CONTEXT, FileTarget, StoredTarget
from slowwave.pipeline.repair.stage import leftover_files
from slowwave.pipeline.report_files import PAGE_NAME
from slowwave.results import Place
from slowwave.store.session import Session
from slowwave.store.store import Lock
from slowwave.text import fold

_THEME = re.compile(r"- `+ ?(.+?) ?`+: \d+ memories, in ")


def scrub_files(
    session: Session, notebook: Notebook, file: MemoryFile, cache: Path, traces: Traces, *, copies: bool = True
) -> None:
    """Redact a text from reports and backup copies, and delete the cache and other files that can be rebuilt."""
    # An import or an earlier target may have left a stored context behind.
    if not isinstance(file.target, StoredTarget):
        session.store.save(CONTEXT, None)
    try:
        if cache.exists():
            shutil.rmtree(cache)
        if (notes := notebook.notes_folder) is None:
            return
        with session.store.holding(Lock.FILE):
            for path in [*leftover_files(notebook, file), *(folder / PAGE_NAME for folder in notebook.reports_folders)]:
                path.unlink(missing_ok=True)
            backups = _copies_from_adopt(session, file) if copies else []
            reports = (path for folder in notebook.reports_folders for path in folder.glob("????-??-??.md"))
            for path in [*sorted(reports), *backups]:
                _scrub_file(path, traces)
            for path in sorted(notes.glob("????-??-??.md")):
                _scrub_inline_report(session, path, traces)
    except OSError as error:
        raise FileError(
            f"{error.filename} could not be removed: {error.strerror}. Check its permissions, then try again."
        ) from error


def shows_in_artifact(traces: Traces, data: object) -> bool:
    """Return whether a Prefect artifact's data contains the text, even in HTML or JSON escapes."""
    text = re.sub(r"(?:\\u[0-9a-f]{4})+", lambda found: _unescaped(found[0]), html.unescape(str(data)))
    lines = split_lines(text)
    return traces.are_cut_to(text) or _scrubbed(lines, traces) != lines


def places_left(session: Session, notebook: Notebook, file: MemoryFile, traces: Traces) -> list[Place]:
    """Return the lines that still contain the text, in notes, the memory file and top-level Markdown files."""
    folder, scan = session.workspace.folder, notebook.scan()
    beside = {path.name for path in folder.glob("*.md") if path.is_file()} if folder else set()
    places = []
    for name in sorted({*scan.stamps, *beside, file.limits.target}):
        try:
            text = file.text() if name == file.limits.target else (notebook.read(name) or b"").decode(errors="replace")
        except (FileError, InputError):
            scan.unreadable.append(name)
        else:
            places += [Place(path=name, line=line) for line in traces.lines_in(text or "")]
    for name in scan.unreadable:
        session.warn("note_unreadable", f"{Path(folder or '', name)} could not be read, so it may hold the text too.")
    return places


def _unescaped(escapes: str) -> str:
    return bytes.fromhex(escapes.replace("\\u", "")).decode("utf-16-be", errors="replace")


def _copies_from_adopt(session: Session, file: MemoryFile) -> list[Path]:
    folders = {session.workspace.folder, file.path.parent}
    return sorted(path for folder in folders if folder for path in folder.glob("*.before-adopt-????????"))


def _scrub_file(path: Path, traces: Traces) -> None:
    if content := files.read_bytes(path):
        lines = _without_themes(split_lines(files.decode(content, path)), traces)
        files.write_file(path, traces.redact("".join(lines)).encode(), replacing=content)


def _scrub_inline_report(session: Session, path: Path, traces: Traces) -> None:
    try:
        has_report = REPORT_MARKERS.start.encode() in (files.read_bytes(path) or b"")
        note = parse_document(path, FileTarget(path).read(), REPORT_MARKERS) if has_report else None
    except (InputError, FileError) as error:
        session.warn("report_not_scrubbed", f"A report inside this note may still hold the text. {error}")
        return
    if note and note.has_block:
        FileTarget(path).write(note.content_with(_scrubbed(note.lines, traces)), replacing=note.content)


def _scrubbed(lines: Iterable[str], traces: Traces) -> list[str]:
    return [traces.redact(line) for line in _without_themes(lines, traces)]


def _without_themes(lines: Iterable[str], traces: Traces) -> Iterator[str]:
    """Drop the report lines whose theme name occurs in the text, since themes are named with memories' words."""
    for line in lines:
        theme = _THEME.match(line)
        if not (theme and any(fold(theme[1]) in fold(text) for text in traces.texts)):
            yield line
