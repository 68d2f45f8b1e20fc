"""Rebuild single recalls from an entry's totals. They are exact where the log has them, and estimated otherwise."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from slowwave.hosts.openclaw.records import Entry, Logged, Place, hash_query
from slowwave.text import digest

Item = TypeVar("Item")


class Progress(NamedTuple):
    """How many of an entry's recalls are dealt with, and the time of the last."""

    recalls: int = 0
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Recall:
    search_id: str
    time: datetime
    query: str
    """The query, or its hash if the log no longer has the words."""
    score: float
    is_inferred: bool = False


def by_place(logs: Iterable[Sequence[Logged]]) -> dict[Place, list[Recall]]:
    """Group the logged recalls by place, oldest first. A search that is in two logs is listed once."""
    found: dict[Place, dict[str, Recall]] = defaultdict(dict)
    for log in logs:
        repeats: Counter[str] = Counter()
        for search in log:
            name = digest(str(search.timestamp.timestamp()), search.query)
            repeats[name] += 1
            id = f"{name}:{repeats[name]}"
            for hit in search.results:
                found[hit.place][id] = Recall(id, search.timestamp, search.query, hit.score)
    return {place: sorted(recalls.values(), key=lambda recall: recall.time) for place, recalls in found.items()}


def new_recalls(entry: Entry, done: Progress, logged: Sequence[Recall], zone: ZoneInfo) -> list[Recall]:
    """Return one recall for each that the entry counts beyond `done`, oldest first. `logged` are those at its place."""
    count = entry.recall_count - done.recalls
    if count <= 0:
        return []
    own = [recall for recall in logged if entry.first_recalled_at <= recall.time <= entry.last_recalled_at]
    exact = [recall for recall in own if done.until is None or recall.time > done.until][-count:]
    missing = count - len(exact)
    if not missing:
        return exact
    times, queries = _times(entry, done, exact, zone), _queries(entry, own)
    # OpenClaw's own reading of a note also adds days. If the entry counts any such reading, trust only the early days.
    times = times[:missing] if entry.signals > entry.recall_count else times
    inferred = [
        Recall(f"{entry.id}:{done.recalls + number}", at, query, entry.total_score / entry.signals, True)
        for number, (at, query) in enumerate(zip(_last(times, missing), _last(queries, missing), strict=True))
    ]
    return sorted([*inferred, *exact], key=lambda recall: recall.time)


def _times(entry: Entry, done: Progress, exact: Sequence[Recall], zone: ZoneInfo) -> list[datetime]:
    """Return one time for each day that has a recall which is neither imported nor in the log."""
    first, last = done.until or entry.first_recalled_at, entry.last_recalled_at
    ends = [last] if done.until else [first, last]
    noons = [datetime.combine(day, time(12), zone) for day in entry.recall_days]
    by_day = {at.astimezone(zone).date(): at for at in [*(noon for noon in noons if first < noon < last), *ends]}
    accounted = {at.astimezone(zone).date() for at in [done.until, *(recall.time for recall in exact)] if at}
    return sorted(at for day, at in by_day.items() if day not in accounted) or [last]


def _queries(entry: Entry, logged: Sequence[Recall]) -> list[str]:
    """Return the hashes of the queries that the log lacks, or else a known query, which counts as no new one."""
    known = {hash_query(recall.query): recall.query for recall in logged}
    unknown = [hashed for hashed in entry.search_hashes if hashed not in known]
    return unknown or list(known.values())[-1:] or [""]


def _last(items: list[Item], count: int) -> list[Item]:
    """Return the last `count` items. If there are too few, the first is repeated."""
    return items[:1] * (count - len(items)) + items[-count:]
