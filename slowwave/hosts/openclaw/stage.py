"""Import the searches that OpenClaw has recorded since the last dream.

Counts are `imported_recalls`, and `dropped_` with a cause: `placeholder` (a bare bullet or heading), `contaminated`
(OpenClaw's own report, prompt or transcript), `refused` (only text that a note could not give), `dangling` (text that
no note holds) or `invalid` (malformed).
"""

from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from slowwave.hosts import spool
from slowwave.hosts.openclaw.recalls import Progress, Recall, by_place, new_recalls
from slowwave.hosts.openclaw.records import Entry
from slowwave.hosts.openclaw.snippets import LiveNotes, is_contaminated
from slowwave.hosts.openclaw.stores import read_stores
from slowwave.jsonl import Outcomes
from slowwave.notes.placeholder import is_placeholder
from slowwave.pipeline.ingest.evidence.events import MAX_QUERY_LENGTH, Event, Hit
from slowwave.pipeline.ingest.evidence.hits import HitFinder
from slowwave.pipeline.ingest.evidence.intake import record_batch
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Page
from slowwave.store.session import Session
from slowwave.text import digest, normalise

SQL = queries_beside(__file__)

_APART = timedelta(seconds=30)
_KEY = "openclaw_import"
# OpenClaw keeps 512 entries. More are tracked, so that a store that is missing for a while is not imported twice.
_MOST_ACCOUNTS = 4096


class _Account(BaseModel):
    """How many of one entry's recalls have been imported or dropped."""

    done: Progress = Progress()
    dropped: Progress | None = None
    """The entry's totals when it was last dropped. Those recalls still count if their note returns."""
    dropped_text: str = ""
    """A hash of the entry's text when it was last dropped."""


class _Imported(BaseModel):
    accounts: dict[str, _Account] = {}


def import_searches(session: Session, notebook: Notebook, openclaw_state: Path, page: Page) -> None:
    stored = read_stores(session, openclaw_state)
    if stored.invalid:
        session.counts["dropped_invalid"] += stored.invalid
        session.warn(
            "openclaw_entries_invalid",
            f"{stored.invalid:,} of OpenClaw's recall entries are malformed and were not imported. "
            "`openclaw memory status --fix` removes them.",
        )
    if not stored.found_in:
        return
    imported = _Imported.model_validate(session.store.saved(_KEY) or {})
    accounts = {id: imported.accounts.get(id) or _Account() for id in stored.entries}
    entries = [entry for id, entry in stored.entries.items() if entry.recall_count > accounts[id].done.recalls]
    notes = LiveNotes(notebook)
    hits = [_hit(notes, entry) for entry in entries]
    finder, logged = HitFinder(session, hits), by_place(stored.searches)
    searches: dict[str, list[tuple[Entry, Hit, Recall]]] = defaultdict(list)
    for entry, hit in zip(entries, hits, strict=True):
        account, text = accounts[entry.id], digest(entry.snippet)
        # OpenClaw keeps an entry's totals when other text takes its lines. That text must not get the dropped recalls.
        done = account.dropped if account.dropped and account.dropped_text != text else account.done
        if fault := _reason_to_drop(entry, hit, finder):
            dropped = Progress(entry.recall_count, entry.last_recalled_at)
            session.counts[f"dropped_{fault}"] += dropped != account.dropped
            accounts[entry.id] = _Account(done=done, dropped=dropped, dropped_text=text)
            continue
        for recall in new_recalls(entry, done, logged.get(entry.place, []), session.rule.zone):
            if recall.time > session.now:
                session.left_for_later = True
            else:
                searches[recall.search_id].append((entry, hit, recall))
                done = Progress(done.recalls + 1, recall.time)
        accounts[entry.id] = _Account(done=done)
    own = _not_spooled(session, [search[0][2] for search in searches.values()])
    events = [_event(searches[recall.search_id]) for recall in own]
    outcomes = Outcomes("OpenClaw")
    record_batch(session, notebook.policy, list(enumerate(events, 1)), outcomes, any_age=True)
    session.counts["imported_recalls"] += outcomes.counts["recalls"]
    _save(session, imported, accounts)


def _hit(notes: LiveNotes, entry: Entry) -> Hit:
    """Make a hit of an entry, with the whole chunk that the search returned if the note still has it."""
    chunk = notes[entry.path].chunk(entry.snippet, entry.end_line - entry.start_line + 1)
    return Hit(path=entry.path, text=chunk or entry.snippet)


def _reason_to_drop(entry: Entry, hit: Hit, finder: HitFinder) -> str | None:
    if is_contaminated(entry.snippet):
        return "contaminated"
    found = finder.find(hit)
    if found is None:
        return "placeholder" if is_placeholder(hit.text) else "refused"
    return None if found else "dangling"


def _not_spooled(session: Session, recalls: list[Recall]) -> list[Recall]:
    """Return the recalls that the plugin has not recorded too, so that each search counts once."""
    folder = session.workspace.folder
    if not (recalls and folder and (folder / spool.FOLDER).is_dir()):
        return recalls
    times: dict[str, list[datetime]] = defaultdict(list)
    for row in session.store.rows(SQL["searches"], since=min(recall.time for recall in recalls) - timedelta(days=1)):
        times[row["query_hash"]].append(row["at"])
    for event in spool.waiting(session):
        times[digest(normalise(event.query))].append(event.time)
    days = {session.local_day(time) for each in times.values() for time in each}

    def is_spooled(recall: Recall) -> bool:
        if recall.is_inferred:
            return session.local_day(recall.time) in days
        return any(abs(time - recall.time) < _APART for time in times[digest(normalise(recall.query))])

    return [recall for recall in recalls if not is_spooled(recall)]


def _event(search: list[tuple[Entry, Hit, Recall]]) -> Event:
    """Make the event of one search. Its id names its entries, so that a dropped entry can be imported later."""
    recall = search[0][2]
    return Event(
        id=" ".join(["openclaw", recall.search_id, *sorted(entry.id for entry, _, _ in search)]),
        time=recall.time,
        query=recall.query[:MAX_QUERY_LENGTH],
        hits=[Hit(path=hit.path, text=hit.text, score=recall.score) for _, hit, recall in search],
    )


def _save(session: Session, imported: _Imported, accounts: dict[str, _Account]) -> None:
    absent = [(id, account) for id, account in imported.accounts.items() if id not in accounts and account.done.until]
    absent.sort(key=lambda item: item[1].done.until or session.now, reverse=True)
    kept = dict(absent[: max(_MOST_ACCOUNTS - len(accounts), 0)]) | accounts
    if kept != imported.accounts:
        session.store.save(_KEY, _Imported(accounts=kept))
