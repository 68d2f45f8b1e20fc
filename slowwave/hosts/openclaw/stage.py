"""Import: count the searches that OpenClaw has recorded since the last dream.

Counts are `imported_recalls`, and `dropped_` with a cause: `placeholder` (a bare bullet or heading), `contaminated`
(OpenClaw's own report, prompt or transcript), `refused` (only text that a note could not give), `dangling` (text that
no note holds) or `invalid` (malformed).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from slowwave.evidence.events import MAX_QUERY_LENGTH, Event, Hit
from slowwave.evidence.hits import HitFinder
from slowwave.evidence.intake import record_batch
from slowwave.hosts.openclaw.recalls import Progress, Recall, by_place, new_recalls
from slowwave.hosts.openclaw.records import Entry
from slowwave.hosts.openclaw.snippets import LiveNotes, is_contaminated
from slowwave.hosts.openclaw.stores import fingerprint, has_stores, read_stores
from slowwave.jsonl import Outcomes
from slowwave.notes.placeholder import is_placeholder
from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session
from slowwave.text import digest

__all__ = ["IMPORT", "fingerprint"]

_LEDGER = "openclaw_import"
# OpenClaw keeps 512 entries. The rest of the room is for a store that is away for a while.
_LEDGER_SIZE = 4096


class _Account(BaseModel):
    """What became of one entry's recalls."""

    done: Progress = Progress()
    dropped: Progress | None = None
    """How far it had come when it was last dropped. Those recalls still count if their note returns."""
    dropped_text: str = ""
    """A hash."""


class _Ledger(BaseModel):
    accounts: dict[str, _Account] = {}


def _pages(session: Session, options: Options) -> Iterator[Page]:
    if has_stores(session):
        yield Page([])


def _import(session: Session, page: Page) -> None:
    stored = read_stores(session)
    if stored.invalid:
        session.counts["dropped_invalid"] += stored.invalid
        session.warn(
            "openclaw_entries_invalid",
            f"{stored.invalid:,} of OpenClaw's recall entries are malformed and were not imported. "
            "`openclaw memory status --fix` removes them.",
        )
    if not stored.found_in:
        return
    ledger = _Ledger.model_validate(session.store.mark(_LEDGER) or {})
    accounts = {id: ledger.accounts.get(id) or _Account() for id in stored.entries}
    entries = [entry for id, entry in stored.entries.items() if entry.recall_count > accounts[id].done.recalls]
    hits = _hits(session, entries)
    finder, logged = HitFinder(session, hits), by_place(stored.searches)
    searches: dict[str, list[tuple[Entry, Hit, Recall]]] = defaultdict(list)
    for entry, hit in zip(entries, hits, strict=True):
        account, text = accounts[entry.id], digest(entry.snippet)
        # OpenClaw hands the totals on to whatever text stands on those lines next.
        done = account.dropped if account.dropped and account.dropped_text != text else account.done
        if fault := _fault(entry, hit, finder):
            dropped = Progress(entry.recall_count, entry.last_recalled_at)
            session.counts[f"dropped_{fault}"] += dropped != account.dropped
            accounts[entry.id] = _Account(done=done, dropped=dropped, dropped_text=text)
            continue
        for recall in new_recalls(entry, done, logged.get(entry.place, []), session.policy.zone):
            if recall.time <= session.now:  # a later one waits for the next dream
                searches[recall.search_id].append((entry, hit, recall))
                done = Progress(done.recalls + 1, recall.time)
        accounts[entry.id] = _Account(done=done)
    outcomes = Outcomes("OpenClaw")
    record_batch(session, list(enumerate(map(_event, searches.values()), 1)), outcomes, any_age=True)
    session.counts["imported_recalls"] += outcomes.counts["recalls"]
    _save(session, ledger, accounts)


def _hits(session: Session, entries: Sequence[Entry]) -> list[Hit]:
    """With the whole chunk that the search returned, where the note still has it."""
    notes = LiveNotes(session)
    return [
        Hit(path=e.path, text=notes[e.path].chunk(e.snippet, e.end_line - e.start_line + 1) or e.snippet)
        for e in entries
    ]


def _fault(entry: Entry, hit: Hit, finder: HitFinder) -> str | None:
    if is_contaminated(entry.snippet):
        return "contaminated"
    found = finder.find(hit)
    if found is None:
        return "placeholder" if is_placeholder(hit.text) else "refused"
    return None if found else "dangling"


def _event(search: list[tuple[Entry, Hit, Recall]]) -> Event:
    """Its entries are part of its id, so that one that was dropped at first can still follow."""
    recall = search[0][2]
    return Event(
        id=" ".join(["openclaw", recall.search_id, *sorted(entry.id for entry, _, _ in search)]),
        time=recall.time,
        query=recall.query[:MAX_QUERY_LENGTH],
        hits=[Hit(path=hit.path, text=hit.text, score=recall.score) for _, hit, recall in search],
    )


def _save(session: Session, ledger: _Ledger, accounts: dict[str, _Account]) -> None:
    absent = [(id, account) for id, account in ledger.accounts.items() if id not in accounts and account.done.until]
    absent.sort(key=lambda item: item[1].done.until or session.now, reverse=True)
    kept = dict(absent[: max(_LEDGER_SIZE - len(accounts), 0)]) | accounts
    if kept != ledger.accounts:
        session.store.set_mark(_LEDGER, _Ledger(accounts=kept))


IMPORT = Stage("import", _import, _pages)
