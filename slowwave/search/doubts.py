"""Which results a later memory contradicts, whether or not a dream has compared them yet."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from slowwave.consolidation.stage import related
from slowwave.language.keys import pair_keys
from slowwave.language.relation import CORRECTIONS
from slowwave.store import memories
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

COMPARED = 40
"""So many of the best matches are compared with each other."""

Doubts = Mapping[str, Sequence[str]]
"""For a memory, the later ones that seem to correct it."""


def find_doubts(store: Store, ids: Sequence[str]) -> Doubts:
    """`ids` are the matches, best first. Nothing is stored: that is left to the dream."""
    pairs = {(row["earlier_id"], row["later_id"]) for row in store.rows(SQL["open_conflicts"], ids=list(ids))}
    best = list(ids[:COMPARED])
    if waiting := set(store.column(SQL["not_compared"], ids=best)):
        keys = {id: set(pair_keys(text)) for id, text in memories.texts(store, best).items()}
        proposals = [(a, b) for a, b in combinations(keys, 2) if waiting & {a, b} and keys[a] & keys[b]]
        rarity = Counter(key for held in keys.values() for key in held)
        pairs |= {pair[:2] for pair in related(store, proposals, rarity) if pair.relation in CORRECTIONS}
    doubts = defaultdict(list)
    for earlier_id, later_id in sorted(pairs):
        doubts[earlier_id].append(later_id)
    return doubts


def newer_first(scores: Mapping[str, float], doubts: Doubts) -> dict[str, float]:
    """A match that corrects a better one goes just ahead of it, and takes its score, as it answers the same."""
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
