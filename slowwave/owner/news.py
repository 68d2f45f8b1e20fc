"""The few lines that tell the owner what happened in the nights that they have not heard about yet.

The lines may pass through the agent's prompt and a chat. So they quote only entries that the agent was free to load,
and never an error's message, a secret, a sign-in code or a line that waits for approval.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from textwrap import shorten
from typing import get_args
from urllib.parse import quote

from pydantic import BaseModel

from slowwave.dream import Dream
from slowwave.notes.secrets import may_hold_secret
from slowwave.owner.health.checks import LATENESS, overdue_since
from slowwave.owner.insight.file_changes import UPKEEP_VERBS, FileChange, Kind, file_changes
from slowwave.pipeline.rank.eligibility import OWNERS_TO_DECIDE
from slowwave.results import News
from slowwave.services import http_server
from slowwave.store import memories
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.runs import proposals
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store
from slowwave.text import counted, one_line

SQL = queries_beside(__file__)

_TOLD_KEY = "news_told"
_QUOTED_OF_A_KIND = 3
_QUOTE_CHARS = 140
_DOUBTED_PIN = "A line that you pinned may be out of date. The night's report or `slowwave runs --json` names it."
_SETBACKS = {
    "editor_failed": "The editor gave no usable answer, so some notes are still unread.",
    "notes_vanished": "Most of the notes vanished at once, so nothing was retired.",
}
"""The warnings of a dream that count as a failure, although it completed."""


class _Told(BaseModel):
    through: int = 0
    """The number of the last run that the owner has heard about."""
    at: datetime = datetime(1970, 1, 1, tzinfo=UTC)


def news(dream: Dream, *, mark: bool = False) -> News:
    """Return what the owner has not been told yet. With `mark`, it counts as told from now on."""
    store, told = dream.store, _told(dream.store)
    runs = store.rows(SQL["ended_runs"], after=told.through, verbs=UPKEEP_VERBS, lock=Lock.RUN)
    changes = [change for change in file_changes(store, [run["id"] for run in runs]) if change.stands]
    kinds = Counter(change.kind for change in changes)
    (waiting,) = store.rows(SQL["waiting"], held=sorted(OWNERS_TO_DECIDE), after=told.through)
    proposed = len(proposals.waiting(store))
    working = [run["counts"] for run in runs if not run["counts"].get("quiet")]
    asks = (working and waiting["newly_held"]) or (proposed and any(counts.get("proposed") for counts in working))
    troubles = [*_failures(runs), *_overdue(dream, told)]
    doubted = _doubts_a_pin(store, runs)
    server = http_server.url(dream.settings.home)
    url = server and f"{server}/w/{quote(dream.session.workspace.name, safe='')}"
    lines = []
    if changes or asks or troubles or doubted:
        lines = [
            _headline(dream, runs, kinds),
            *_quotations(store, changes),
            *troubles,
            *([_DOUBTED_PIN] if doubted else []),
            *_waiting(proposed, waiting["held"], waiting["suggested"] - waiting["held"]),
            f"Review or undo: {url}"
            if url
            else "To review or undo, run `slowwave up` and open the link that it prints.",
        ]
    through = max((run["number"] for run in runs), default=told.through)
    if mark:
        mark_told(dream.session, through)
    return News(
        text="\n".join(lines),
        through=through,
        added=kinds["added"],
        changed=kinds["changed"],
        removed=kinds["removed"],
        waiting=proposed + waiting["suggested"],
        failed=bool(troubles),
        url=url,
    )


def mark_told(session: Session, through: int) -> None:
    """Record that the owner has heard about the runs up to this number. It never moves back, or past the last run."""
    store = session.store
    through = max(_told(store).through, min(through, store.value(SQL["last_run"])))
    if store.workspace_id:  # A folder that was never registered has nothing to tell, and no row for a mark.
        # Outside a transaction, this leaves the revision alone, so the next dream can still be skipped.
        store.save(_TOLD_KEY, _Told(through=through, at=session.now))


def _told(store: Store) -> _Told:
    return _Told.model_validate(store.saved(_TOLD_KEY) or {})


def _headline(dream: Dream, runs: Sequence[Row], kinds: Counter[Kind]) -> str:
    workspace = dream.session.workspace
    target = dream.policy.promotion.target if workspace.folder else "the context"
    subject = f"slowwave, on {target} of {workspace.name}"
    if not kinds:
        return f"{subject}: no entry has changed."
    changing = (run for run in runs if run["counts"].get("promoted") or run["counts"].get("demoted"))
    first = dream.session.local_day(next(changing, runs[0])["started_at"])
    when = "today" if first == dream.session.today else f"since {first.day} {first:%B}"
    return f"{subject}: {', '.join(f'{kinds[kind]:,} {kind}' for kind in get_args(Kind) if kinds[kind])} {when}."


def _quotations(store: Store, changes: Sequence[FileChange]) -> Iterator[str]:
    """Quote the first few changes of each kind. The headline counts the others."""
    ids = [change.id for change in changes]
    texts = memories.full_texts(store, store.column(SQL["quotable"], ids=ids, held=sorted(OWNERS_TO_DECIDE)))
    for kind in get_args(Kind):
        of_kind = [texts[change.id] for change in changes if change.kind == kind and change.id in texts]
        for text in of_kind[:_QUOTED_OF_A_KIND]:
            if not may_hold_secret(text):
                yield f'- {"Changed to" if kind == "changed" else kind.capitalize()}: "{_shortened(text)}"'


def _shortened(text: str) -> str:
    """Cut a text at a space or, in a script that has none, at the limit."""
    cut = shorten(one_line(text), _QUOTE_CHARS, placeholder="…")
    return cut if len(cut) > min(len(text), _QUOTE_CHARS) / 2 else f"{one_line(text)[:_QUOTE_CHARS]}…"


def _doubts_a_pin(store: Store, runs: Sequence[Row]) -> bool:
    """Return whether one of these runs found a pinned entry contradicted. Only the owner can take that entry out."""
    warned = any(warning["code"] == "pinned_entry_outdated" for run in runs for warning in run["warnings"])
    found_conflicts = any(run["counts"].get("conflicts") for run in runs)
    return warned or (found_conflicts and bool(store.value(SQL["has_contested_pin"])))


def _failures(runs: Sequence[Row]) -> Iterator[str]:
    """Say how the latest dream failed. An earlier failure no longer matters, since each dream does all that is due."""
    last = next((run for run in reversed(runs) if run["verb"] == "dream"), None)
    if last is None:
        return
    if last["status"] in ("running", "interrupted"):
        yield "The last dream was cut short. `slowwave dream` does what it left undone."
    elif last["status"] == "failed":
        yield "The last dream failed. `slowwave status` gives the cause and the remedy."
    for code in sorted(_SETBACKS.keys() & {warning["code"] for warning in last["warnings"]}):
        yield f"{_SETBACKS[code]} `slowwave runs --json` has the details."


def _overdue(dream: Dream, told: _Told) -> Iterator[str]:
    """Say that a dream is overdue, once a day for as long as it is."""
    session = dream.session
    due = overdue_since(session, dream.policy) if session.workspace.scheduled else None
    if due and (told.at <= due + LATENESS or session.local_day(told.at) < session.today):
        local = due.astimezone(dream.policy.zone)
        yield (
            f"No dream has completed since one fell due on {local.day} {local:%B} at {local:%H:%M}. "
            "`slowwave status` says why."
        )


def _waiting(proposed: int, held: int, suggested: int) -> Iterator[str]:
    parts = [
        proposed and counted(proposed, "proposed change"),
        held and counted(held, "line that needs your approval", "lines that need your approval"),
        suggested and counted(suggested, "suggestion"),
    ]
    if any(parts):
        yield f"Waiting for you: {', '.join(part for part in parts if part)}."
