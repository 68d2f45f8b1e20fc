"""The half of search that matches words. What counts as a term is up to the SQL function `search_terms`."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from slowwave.search.fusion import Scope
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

COMMON = 2000
"""A term that so many memories hold is not followed further, which bounds the work in a large workspace."""

# A text of this many characters scores half of what a very short one with the same terms would.
_HALVING_LENGTH = 1000


class ByWording:
    def __init__(self, scope: Scope, query: str) -> None:
        self._scope = scope
        self._terms: list[str] = scope.store.column(SQL["terms"], query=query)
        self._holders = self._look_up(COMMON)
        self._weights = {term: _rarity(len(self._holders[term]), scope.size) for term in self._terms}
        self._total = math.fsum(self._weights.values())
        self._common = [term for term, holders in self._holders.items() if len(holders) == COMMON]

    def best(self, count: int) -> list[str]:
        """Candidates, for `scores` to put in their final order."""
        ids = self._best_of(self._holders, count)
        if not self._common:
            return ids
        if len(ids) < count:  # the holders that were seen are nearly all archived
            return self._best_of(self._look_up(None), count)
        held = [term for term in self._terms if self._holders[term]]
        with self._scope.store.connection.transaction(force_rollback=True):
            self._scope.store.execute(SQL["prefer_index"])
            return [*dict.fromkeys(self._scope.ids(SQL["holding_all"], terms=held, count=count) + ids)]

    def scores(self, ids: Collection[str]) -> dict[str, float]:
        rows = self._scope.store.rows(SQL["terms_of"], ids=list(ids))
        return {row["id"]: self._score(self._weights.keys() & row["terms"], row["length"]) for row in rows}

    def _score(self, terms: Iterable[str], length: int) -> float:
        """The share of the query that a memory holds, rare terms weighing most."""
        held = math.fsum(self._weights[term] for term in terms)
        return held and held / self._total / (1 + length / _HALVING_LENGTH)

    def _look_up(self, most: int | None) -> dict[str, list[tuple[str, int]]]:
        """For each term, the id and the length of the memories that hold it."""
        store = self._scope.store
        with store.connection.transaction(force_rollback=True):  # which takes the setting back
            store.execute(SQL["prefer_index"])
            rows = store.rows(SQL["holders"], terms=self._terms, most=most)
        return {row["term"]: list(zip(row["ids"], row["lengths"], strict=True)) for row in rows}

    def _best_of(self, holders: dict[str, list[tuple[str, int]]], count: int) -> list[str]:
        terms_of: dict[tuple[str, int], list[str]] = defaultdict(list)
        for term, memories in holders.items():
            for memory in memories:
                terms_of[memory].append(term)
        ranked = sorted((-self._score(terms, length), id) for (id, length), terms in terms_of.items())
        return self._scope.ids(SQL["first_visible"], ids=[id for _, id in ranked], count=count)


def _rarity(holders: int, size: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (max(size - holders, 0) + 0.5) / (holders + 0.5))
