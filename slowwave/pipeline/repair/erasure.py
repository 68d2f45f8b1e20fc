"""Deletes memories, and every mention of their text, from the database."""

from collections.abc import Iterable

from slowwave.notes.language.keys import pair_keys
from slowwave.notes.language.traces import Traces
from slowwave.notes.markup import plain
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.pipeline.memory_file.earlier import discard_earlier_blocks
from slowwave.pipeline.memory_file.published import PENDING, PUBLISHED
from slowwave.pipeline.memory_file.targets import CONTEXT
from slowwave.store import edits, entries, lifecycle, memories, readings, withheld
from slowwave.store.connections import Row
from slowwave.store.documents import SOURCE, Documents
from slowwave.store.queries import queries_beside
from slowwave.store.runs.proposals import discard_about
from slowwave.store.store import Store, as_json
from slowwave.text import body_hash, template_hash

SQL = queries_beside(__file__)

# The free-text columns that may quote a memory, as (table, column).
_FREE_TEXT = (
    ("decisions", "reason"),
    ("edits", "reason"),
    ("entries", "held"),
    ("entries", "retiring"),
    ("sources", "body"),
    ("sources", "headings"),
    ("occurrences", "metadata"),
    ("runs", "error"),
    ("runs", "warnings"),
    ("pages", "error"),
)


def erase(store: Store, ids: list[str], traces: Traces) -> list[str]:
    """Delete these memories. Returns the ids of the remaining ones that quote the text or were merged from it."""
    lifecycle.lock(store, ids)
    discard_about(store, ids)
    discard_earlier_blocks(store)
    successors = store.rows(SQL["successors"], ids=ids)
    for successor in successors:
        outdated = set(pair_keys(successor["earlier_text"])) - set(pair_keys(successor["text"]))
        store.table("pair_keys").where(memory_id=successor["id"], key=list(outdated)).delete()
    _blank_documents(store, ids, traces)
    store.execute(SQL["reread_notes"], ids=ids)
    edits.erase(store, ids)
    cited = entries.citations(store, ids).values()
    readings.unread(store, [line.place for lines in cited for line in lines])
    memories.delete(store, ids)
    withheld.discard(store, ids)
    redact_mentions(store, traces)
    suspects = store.table("memories").like("text", traces.clues).read("id", "text")
    quoting = {row["id"] for row in suspects if traces.are_in(row["text"])}
    return sorted(quoting | {successor["id"] for successor in successors if successor["reason"] == "merged"})


def blank_turns(store: Store, doomed: list[str], traces: Traces) -> None:
    """Redact the text from the passages that stay. One that has nothing else is deleted, and is not stored again."""
    passages, emptied = store.table("memories").where(origin="turn"), []
    for row in passages.like("text", traces.clues).read("id", "text", "subject"):
        name = row["subject"] and f"{row['subject']}: "
        said = row["text"].removeprefix(name)
        if row["id"] in doomed or (left := traces.redact(said)) == said:
            continue
        if any(map(str.isalnum, traces.blank(said))):
            memories.set_text(store, row["id"], name + left, row["subject"])
            passages.where(id=row["id"]).update(body_hash=body_hash(left), template_hash=template_hash(left))
        else:
            emptied.append(row["id"])
    memories.delete(store, emptied)
    store.execute(SQL["keep_out"], ids=emptied)


def entries_drawn_from(store: Store, ids: list[str], traces: Traces) -> list[str]:
    """Return the other entries and sayings that cite one of these memories, or that cite or hold their text."""
    quoting = [row["memory_id"] for row in _quoting_citations(store, traces)]
    for column in ("text", "subject"):
        suspects = (
            store.table("memories").where(origin=["editor", "said"]).like(column, traces.clues).read("id", column)
        )
        quoting += [row["id"] for row in suspects if traces.are_in(row[column])]
    return store.column(SQL["drawn_from"], ids=ids, quoting=quoting)


def _quoting_citations(store: Store, traces: Traces) -> list[Row]:
    rows = store.table("citations").read("memory_id", "path", "key", "text", "context")
    # A citation's context is cut short, so it may show only the start of the text.
    return [
        row
        for row in rows
        if traces.are_in([row["text"], plain(row["text"]), *row["context"]])
        or any(map(traces.are_cut_to, row["context"]))
    ]


def redact_mentions(store: Store, traces: Traces) -> None:
    store.save(readings.ROUND_KEY, None)
    for row in _quoting_citations(store, traces):
        store.table("citations").where(memory_id=row["memory_id"], path=row["path"], key=row["key"]).delete()
        store.execute(SQL["doubt"], id=row["memory_id"], doubt=entries.CHANGED)
    for table, column in _FREE_TEXT:
        _redact(store, table, column, traces)
    if not store.dry:  # A dry run has no copy of the queue, so this would change the real one.
        _redact(store, "jobs", "error", traces)
    _redact_saved_values(store, traces)
    refusals = store.table("refusals")
    excerpts = [text for text in refusals.values("excerpt") if traces.are_in(text) or traces.are_cut_to(text)]
    refusals.where(excerpt=excerpts).update(excerpt="")


def blanked(note: str, places: Iterable[tuple[int, int]], traces: Traces) -> str:
    """Return a note with the text blanked out.

    `places` gives the first and last line of each occurrence. Where markup hides the wording, those whole lines are
    emptied.
    """
    lines = split_lines(note)
    for first, last in places:
        if not traces.are_in("".join(stated := lines[first - 1 : last])):
            lines[first - 1 : last] = ["\n"] * len(stated)
    return traces.blank("".join(lines))


def _blank_documents(store: Store, ids: list[str], traces: Traces) -> None:
    """Blank the text out of the notes that are kept in the store, which unlike files are slowwave's to edit."""
    documents = Documents(store)
    stated = store.table("sources").where(stated_id=ids, state=["live", "echo"])
    for name in documents.stamps():
        rows = stated.where(path=f"{SOURCE}/{name}").read("start_line", "end_line")
        text = documents.read(name)
        if (left := blanked(text, [(row["start_line"], row["end_line"]) for row in rows], traces)) != text:
            documents.put(name, left)


def _redact(store: Store, table: str, column: str, traces: Traces) -> None:
    for value in store.table(table).like(column, traces.clues).values(column):
        if (redacted := traces.redact(value)) != value:
            old, new = (text if isinstance(text, str) else as_json(text) for text in (value, redacted))
            store.table(table).where(**{column: old}).update(**{column: new})


def _redact_saved_values(store: Store, traces: Traces) -> None:
    """Redact the text from saved values, except withheld texts and the block's records, which must match the file."""
    spared = {CONTEXT, PUBLISHED, PENDING, *withheld.saved_keys(store)}
    for mark in store.table("marks").read("name", "value"):
        if mark["name"] not in spared:
            store.save(mark["name"], traces.redact(mark["value"]))
