"""Stores and removes the notes that clients send as text, and ingests the change at once."""

from slowwave.errors import InputError, NotFoundError
from slowwave.model.statement import Refusal, Refused
from slowwave.notes.language.traces import Traces
from slowwave.notes.reader import MAX_NOTE_BYTES, read_note
from slowwave.notes.secrets import secret_lines
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.ingest.statements import forgotten_among
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.pipeline.repair.erasure import blanked
from slowwave.pipeline.repair.taken_away import take_away
from slowwave.results import NoteResult
from slowwave.store.documents import SOURCE, Documents
from slowwave.store.workspaces import NAME_RULE, is_name
from slowwave.text import printable


def put_note(ingest: Ingest, name: str, text: str) -> NoteResult:
    session, documents = ingest.session, _documents(ingest, name)
    text, secrets = without_secrets(text)
    if len(text.encode()) > MAX_NOTE_BYTES:
        raise InputError(f"The note is larger than {MAX_NOTE_BYTES:,} bytes. Split it into several notes.")
    for line in secrets:
        session.warn("secret_left_out", f"Line {line} seems to hold a secret, so it was stored as a blank line.")
    reading = read_note(text)
    for refusal in reading.refusals:
        if refusal.reason is not Refused.PLACEHOLDER:
            session.warn("text_refused", f"{_lines_of(refusal)} no memory. The reason is '{refusal.reason}'.")
    with session.transaction():
        session.store.lock_identities()
        if forgotten := forgotten_among(session.store, reading.statements):
            places = sorted({(each.start_line, each.end_line) for each in forgotten})
            text = blanked(text, places, Traces(each.body for each in forgotten))
            for line, _ in places:
                session.warn("forgotten_left_out", f"Line {line} holds forgotten text, so it was stored without that.")
        documents.put(name, text)
    return _read(ingest, name)


def remove_note(ingest: Ingest, name: str) -> NoteResult:
    with ingest.session.transaction():
        ingest.session.store.lock_identities()
        if not _documents(ingest, name).delete(name):
            raise NotFoundError(f"There is no note named '{name}'. A memory's `sources` name its notes.")
    result = _read(ingest, name)
    take_away(ingest.file, [result.path])
    return result


def without_secrets(text: str) -> tuple[str, list[int]]:
    """Return the text with each line that contains a secret made blank, and the numbers of those lines."""
    lines = [printable(line.rstrip("\r\n")) for line in split_lines(text.removeprefix("\ufeff"))]
    secrets = set(secret_lines(lines))
    kept = ("" if index in secrets else line for index, line in enumerate(lines))
    return "".join(f"{line}\n" for line in kept), [index + 1 for index in sorted(secrets)]


def _lines_of(refusal: Refusal) -> str:
    start, end = refusal.start_line, refusal.end_line
    return f"Line {start} gives" if start == end else f"Lines {start} to {end} give"


def _documents(ingest: Ingest, name: str) -> Documents:
    ingest.notebook.policy.require_enabled()
    if ingest.notebook.folder:
        raise InputError("This workspace has a folder, and its notes are the files there. Save the note as one.")
    if not is_name(name):
        raise InputError(f"{name!r} cannot name a note. {NAME_RULE}")
    return Documents(ingest.session.store)


def _read(ingest: Ingest, name: str) -> NoteResult:
    ingest.catch_up()
    counts = {key: ingest.session.counts[key] for key in ("staged", "refused")}
    return NoteResult(path=f"{SOURCE}/{name}", counts=counts, warnings=ingest.session.warnings)
