"""Keeps the stored turns of a note's transcripts in line with the note."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time

from slowwave.model.protocols import Judge
from slowwave.notes.draft import prepare_note
from slowwave.notes.transcripts import turns_in
from slowwave.notes.voices import Voice, is_outdated, voice_of_note
from slowwave.pipeline.ingest.said import drop_sayings_of
from slowwave.pipeline.ingest.turns import Message, Part, parts_of, store_parts
from slowwave.store import memories
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import as_json

SQL = queries_beside(__file__)


def parts_in_note(session: Session, path: str, note: str, spans: Sequence[tuple[int, int]], day: date) -> list[Part]:
    """Return the passages of the chats that stand in these spans of a note's lines."""
    if not spans:
        return []
    at, seen, messages = session.in_zone(datetime.combine(day, time())), Counter[str](), []
    for line, turn in turns_in(path, prepare_note(note).lines, spans, at):
        seen[turn.text] += 1
        messages.append(Message(turn, f"{path} {seen[turn.text]}", line=line))
    parts = parts_of(session, messages, "note")
    if voice := Voice.OUTDATED if is_outdated(note) else voice_of_note(path):
        return [replace(part, passage=replace(part.passage, voice=voice)) for part in parts]
    return parts


def sync_transcripts(session: Session, judge: Judge, parts_by_path: dict[str, list[Part]]) -> None:
    """Store the passages that these notes now have, and delete those that they had. A note that is gone has none."""
    store = session.store
    parts = [part for own in parts_by_path.values() for part in own]
    for row in store.rows(SQL["lost"], paths=list(parts_by_path), ids=[part.id for part in parts]):
        lost = [*row["ids"], *drop_sayings_of(session, row["path"], row["ids"])]
        memories.delete(store, store.column(SQL["undecided"], ids=lost))
    if parts:
        places = [{"memory_id": it.id, "number": it.message.line, "voice": it.passage.voice} for it in parts]
        store.execute(SQL["move"], rows=as_json(places))
        store_parts(session, judge, parts, "note")
