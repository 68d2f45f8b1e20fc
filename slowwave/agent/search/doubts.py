"""Finds the search results that a later memory contradicts, even if no dream has compared them yet."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from slowwave.model.fact import Fact
from slowwave.notes.language.keys import pair_keys
from slowwave.notes.language.relation import CORRECTIONS, relate
from slowwave.pipeline.consolidate.stage import related
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

COMPARED = 40
"""Each result is compared with up to this many of the best matches."""

Corrections = Mapping[str, Sequence[str]]
"""Maps a memory's id to the ids of the later memories that seem to correct it."""


def find_corrections(store: Store, ids: Sequence[str], limit: int) -> Corrections:
    """Find the later memories that correct the first `limit` matches, and any that correct those. Stores nothing."""
    later = defaultdict[str, set[str]](set)
    (open_questions,) = store.rows(SQL["open_questions"], ids=list(ids), best=COMPARED)
    if open_questions["has_conflicts"]:
        for row in store.rows(SQL["open_conflicts"], ids=list(ids)):
            later[row["earlier_id"]].add(row["later_id"])
    if waiting := open_questions["not_compared"]:
        comparison, needed, done = (
            _Comparison(store, open_questions["facts"], set(waiting)),
            set(ids[:limit]),
            set[str](),
        )
        while needed:
            for earlier_id, later_id in comparison.corrections_of(needed):
                later[later_id].discard(earlier_id)  # A fact that was written again reverses the stored conflict.
                later[earlier_id].add(later_id)
            done |= needed
            needed = {id for each in needed for id in later[each]} - done
    return {id: sorted(found) for id, found in later.items()}


class _Comparison:
    """Looks for corrections among the best matches, covering the memories that no dream has compared yet."""

    def __init__(self, store: Store, facts: Mapping[str, Sequence[str]], waiting: set[str]) -> None:
        self._store, self._waiting = store, waiting
        self._facts = {id: Fact.from_columns(text, subject) for id, (text, subject) in facts.items()}
        self._keys = {id: _keys_of(text) for id, (text, _) in facts.items()}

    def corrections_of(self, ids: Collection[str]) -> list[tuple[str, str]]:
        """Return the (earlier, later) id pairs of corrections that involve these memories."""
        facts, keys, waiting = self._facts, self._keys, self._waiting
        proposals = {
            (min(id, other), max(id, other))
            for id in keys.keys() & ids
            for other in (keys if id in waiting else keys.keys() & waiting)
            if other != id and not keys[id].isdisjoint(keys[other]) and relate(facts[id], facts[other]) in CORRECTIONS
        }
        pairs = related(self._store, proposals) if proposals else []
        return [pair[:2] for pair in pairs if pair.relation in CORRECTIONS]


@lru_cache(maxsize=4096)
def _keys_of(text: str) -> frozenset[str]:
    return frozenset(pair_keys(text))


def newer_first(scores: Mapping[str, float], doubts: Corrections) -> dict[str, float]:
    """Reorder results so that a correction comes just before the better match that it corrects, with its score."""
    ordered: dict[str, float] = {}
    seen: set[str] = set()

    def place(id: str, score: float) -> None:
        if id in scores and id not in seen:
            seen.add(id)
            for later_id in doubts.get(id, ()):
                place(later_id, score)
            ordered[id] = score

    for id, score in scores.items():
        place(id, score)
    return ordered
