"""Stores, returns and removes the notes that clients send as text. A change is ingested at once."""

from collections.abc import Iterable

from slowwave.agent.writes import quota
from slowwave.errors import InputError, NotFoundError
from slowwave.model.statement import Refusal, Refused, Statement
from slowwave.notes.language.traces import Traces
from slowwave.notes.reader import MAX_NOTE_BYTES, read_note
from slowwave.notes.secrets import secret_lines
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.ingest.statements import forgotten_among
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.pipeline.repair.erasure import blanked
from slowwave.pipeline.repair.taken_away import take_away
from slowwave.results import Note, NoteResult
from slowwave.store import memories
from slowwave.store.documents import SOURCE, Documents
from slowwave.store.store import Lock, Store
from slowwave.store.workspaces import NAME_RULE, is_name
from slowwave.text import body_hash, printable


def put_note(ingest: Ingest, name: str, text: str) -> NoteResult:
    session, policy = ingest.session, ingest.notebook.policy
    policy.require_enabled()
    documents = _documents(ingest, name)
    text, secrets = without_secrets(text)
    if len(text.encode()) > MAX_NOTE_BYTES:
        raise InputError(f"The note is larger than {MAX_NOTE_BYTES:,} bytes. Split it into several notes.")
    for line in secrets:
        session.warn("secret_left_out", f"Line {line} seems to hold a secret, so it was stored as a blank line.")
    reading = read_note(text)
    for refusal in reading.refusals:
        if refusal.reason not in (Refused.PLACEHOLDER, Refused.TRANSCRIPT):
            session.warn("text_refused", f"{_lines_of(refusal)} no memory. The reason is '{refusal.reason}'.")
    with session.transaction():
        session.store.lock_identities()
        if forgotten := forgotten_among(session.store, reading.statements):
            places = sorted({(each.start_line, each.end_line) for each in forgotten})
            text = blanked(text, places, Traces(each.body for each in forgotten))
            for line, _ in places:
                session.warn("forgotten_left_out", f"Line {line} holds forgotten text, so it was stored without that.")
        growth = quota.row_size(text) - (0 if (earlier := documents.find(name)) is None else quota.row_size(earlier))
        quota.reserve(session, policy, growth + _size_of_new(session.store, reading.statements))
        documents.put(name, text)
    result = _read(ingest, name)
    if session.counts["passages_stored"]:  # The note holds a conversation, whose passages are no statements.
        quota.discard_estimate(session)
    return result


def get_note(ingest: Ingest, name: str) -> Note:
    if (text := _documents(ingest, name).find(name)) is None:
        raise _no_such_note(name)
    return Note(name=name, text=text)


def remove_note(ingest: Ingest, name: str) -> NoteResult:
    ingest.notebook.policy.require_enabled()
    documents, store = _documents(ingest, name), ingest.session.store
    # This is one transaction, or a crash would leave the note gone and its entries in the block.
    with store.holding(Lock.FILE), ingest.session.transaction():
        store.lock_identities()
        if not documents.delete(name):
            raise _no_such_note(name)
        result = _read(ingest, name)
        take_away(ingest.file, [result.path])
    return result


def without_secrets(text: str) -> tuple[str, list[int]]:
    """Return the text with each line that contains a secret made blank, and the numbers of those lines."""
    lines = [printable(line.rstrip("\r\n")) for line in split_lines(text.removeprefix("\ufeff"))]
    secrets = set(secret_lines(lines))
    kept = ("" if index in secrets else line for index, line in enumerate(lines))
    return "".join(f"{line}\n" for line in kept), [index + 1 for index in sorted(secrets)]


def _size_of_new(store: Store, statements: Iterable[Statement]) -> int:
    """Return the bytes that the memories will take which ingest is about to make of these statements."""
    texts = {body_hash(statement.body): statement.text for statement in statements}
    new = texts.keys() - memories.by_body(store, texts).keys() - memories.forgotten(store, texts)
    return sum(quota.memory_size(texts[body]) for body in new)


def _no_such_note(name: str) -> NotFoundError:
    return NotFoundError(f"There is no note named '{name}'. A memory's `sources` name its notes.")


def _lines_of(refusal: Refusal) -> str:
    start, end = refusal.start_line, refusal.end_line
    return f"Line {start} gives" if start == end else f"Lines {start} to {end} give"


def _documents(ingest: Ingest, name: str) -> Documents:
    if ingest.notebook.folder:
        raise InputError("This workspace has a folder, and its notes are the files there. Use those files.")
    if not is_name(name):
        raise InputError(f"{name!r} cannot name a note. {NAME_RULE}")
    return Documents(ingest.session.store)


def _read(ingest: Ingest, name: str) -> NoteResult:
    ingest.catch_up()
    counts = {key: ingest.session.counts[key] for key in ("staged", "refused")}
    return NoteResult(path=f"{SOURCE}/{name}", counts=counts, warnings=ingest.session.warnings)
