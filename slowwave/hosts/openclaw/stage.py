"""Import: count the searches that OpenClaw has recorded since the last dream.

Counts are `imported_recalls`, and `dropped_` with a cause: `placeholder` (a bare bullet or heading), `contaminated`
(OpenClaw's own report, prompt or transcript), `refused` (only text that a note could not give), `dangling` (text that
no note holds) or `invalid` (malformed).
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from slowwave.evidence.events import MAX_QUERY_LENGTH, Event, Hit
from slowwave.evidence.hits import HitFinder
from slowwave.evidence.intake import record_batch
from slowwave.hosts.openclaw.doubles import not_spooled
from slowwave.hosts.openclaw.recalls import Progress, Recall, by_place, new_recalls
from slowwave.hosts.openclaw.records import Entry
from slowwave.hosts.openclaw.snippets import LiveNotes, is_contaminated
from slowwave.hosts.openclaw.stores import has_stores, read_stores
from slowwave.ingest.notes import Notebook
from slowwave.jsonl import Outcomes
from slowwave.notes.placeholder import is_placeholder
from slowwave.policy import Policy
from slowwave.runs.stage import Page, Stage, one_page_if
from slowwave.store.ledger import Ledger
from slowwave.text import digest

_MARK = "openclaw_import"
# OpenClaw keeps 512 entries. The rest of the room is for a store that is away for a while.
_MOST_ACCOUNTS = 4096


class _Account(BaseModel):
    """What became of one entry's recalls."""

    done: Progress = Progress()
    dropped: Progress | None = None
    """How far it had come when it was last dropped. Those recalls still count if their note returns."""
    dropped_text: str = ""
    """A hash."""


class _Imported(BaseModel):
    accounts: dict[str, _Account] = {}


def _import(ledger: Ledger, policy: Policy, notebook: Notebook, openclaw_state: Path, page: Page) -> None:
    stored = read_stores(ledger, openclaw_state)
    if stored.invalid:
        ledger.counts["dropped_invalid"] += stored.invalid
        ledger.warn(
            "openclaw_entries_invalid",
            f"{stored.invalid:,} of OpenClaw's recall entries are malformed and were not imported. "
            "`openclaw memory status --fix` removes them.",
        )
    if not stored.found_in:
        return
    imported = _Imported.model_validate(ledger.store.mark(_MARK) or {})
    accounts = {id: imported.accounts.get(id) or _Account() for id in stored.entries}
    entries = [entry for id, entry in stored.entries.items() if entry.recall_count > accounts[id].done.recalls]
    hits = _hits(notebook, entries)
    finder, logged = HitFinder(ledger, hits), by_place(stored.searches)
    searches: dict[str, list[tuple[Entry, Hit, Recall]]] = defaultdict(list)
    for entry, hit in zip(entries, hits, strict=True):
        account, text = accounts[entry.id], digest(entry.snippet)
        # OpenClaw hands the totals on to whatever text stands on those lines next.
        done = account.dropped if account.dropped and account.dropped_text != text else account.done
        if fault := _fault(entry, hit, finder):
            dropped = Progress(entry.recall_count, entry.last_recalled_at)
            ledger.counts[f"dropped_{fault}"] += dropped != account.dropped
            accounts[entry.id] = _Account(done=done, dropped=dropped, dropped_text=text)
            continue
        for recall in new_recalls(entry, done, logged.get(entry.place, []), ledger.rule.zone):
            if recall.time > ledger.now:
                ledger.left_for_later = True
            else:
                searches[recall.search_id].append((entry, hit, recall))
                done = Progress(done.recalls + 1, recall.time)
        accounts[entry.id] = _Account(done=done)
    own = not_spooled(ledger, [search[0][2] for search in searches.values()])
    events = [_event(searches[recall.search_id]) for recall in own]
    outcomes = Outcomes("OpenClaw")
    record_batch(ledger, policy, list(enumerate(events, 1)), outcomes, any_age=True)
    ledger.counts["imported_recalls"] += outcomes.counts["recalls"]
    _save(ledger, imported, accounts)


def _hits(notebook: Notebook, entries: Sequence[Entry]) -> list[Hit]:
    """With the whole chunk that the search returned, where the note still has it."""
    notes = LiveNotes(notebook)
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


def _save(ledger: Ledger, imported: _Imported, accounts: dict[str, _Account]) -> None:
    absent = [(id, account) for id, account in imported.accounts.items() if id not in accounts and account.done.until]
    absent.sort(key=lambda item: item[1].done.until or ledger.now, reverse=True)
    kept = dict(absent[: max(_MOST_ACCOUNTS - len(accounts), 0)]) | accounts
    if kept != imported.accounts:
        ledger.store.set_mark(_MARK, _Imported(accounts=kept))


def import_stage(ledger: Ledger, policy: Policy, notebook: Notebook, openclaw_state: Path) -> Stage:
    pages = one_page_if(partial(has_stores, ledger, openclaw_state))
    return Stage("import", partial(_import, ledger, policy, notebook, openclaw_state), pages)
