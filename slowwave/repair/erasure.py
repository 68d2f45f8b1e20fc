"""Taking memories, and every mention of their text, out of the tables."""

from slowwave.language.keys import pair_keys
from slowwave.language.traces import Traces
from slowwave.memory_file.earlier import discard_earlier_blocks
from slowwave.memory_file.published import PENDING, PUBLISHED
from slowwave.runs.proposals import discard_about
from slowwave.store import edits, lifecycle, withheld
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

# Where people's own words may quote a memory.
_FREE_TEXT = (
    ("decisions", "reason"),
    ("edits", "reason"),
    ("sources", "body"),
    ("sources", "headings"),
    ("runs", "error"),
    ("runs", "warnings"),
    ("pages", "error"),
)


def erase(store: Store, ids: list[str], traces: Traces) -> list[str]:
    """Returns the memories that stay although they quote the text, or were merged from it."""
    lifecycle.lock(store, ids)
    discard_about(store, ids)
    discard_earlier_blocks(store)
    heirs = store.rows(SQL["heirs"], ids=ids)
    for heir in heirs:
        outdated = set(pair_keys(heir["earlier_text"])) - set(pair_keys(heir["text"]))
        store.execute(SQL["delete_keys"], id=heir["id"], keys=list(outdated))
    store.execute(SQL["reread_notes"], ids=ids)
    edits.erase(store, ids)
    store.execute(SQL["delete"], ids=ids)
    withheld.discard(store, ids)
    redact_mentions(store, traces)
    quoting = {row["id"] for row in store.rows(SQL["maybe_quoting"], clues=traces.clues) if traces.are_in(row["text"])}
    return sorted(quoting | {heir["id"] for heir in heirs if heir["reason"] == "merged"})


def redact_mentions(store: Store, traces: Traces) -> None:
    for table, column in _FREE_TEXT:
        _redact(store, table, column, traces)
    _redact_marks(store, traces)
    excerpts = [text for text in store.column(SQL["excerpts"]) if traces.are_in(text) or traces.are_cut_to(text)]
    store.execute(SQL["clear_excerpts"], excerpts=excerpts)


def _redact(store: Store, table: str, column: str, traces: Traces) -> None:
    for value in store.column(SQL["maybe_holding"].format(table=table, column=column), clues=traces.clues):
        if (redacted := traces.redact(value)) != value:
            old, new = (text if isinstance(text, str) else as_json(text) for text in (value, redacted))
            store.execute(SQL["replace_value"].format(table=table, column=column), old=old, new=new)


def _redact_marks(store: Store, traces: Traces) -> None:
    """The block's own marks must go on matching the file, from which the entries have been withdrawn."""
    for mark in store.rows(SQL["marks"], but=[PUBLISHED, PENDING, *withheld.marks(store)]):
        store.set_mark(mark["name"], traces.redact(mark["value"]))
