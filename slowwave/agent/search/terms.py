"""Search by words. The SQL function `search_terms` decides what counts as a term."""

from collections.abc import Collection

from slowwave.agent.search.fusion import Scope
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

COMMON = 2000
"""At most this many memories are read for each term, which bounds the work in a large workspace."""

# A text of this many characters scores half of what a very short one with the same terms would.
_HALVING_LENGTH = 1000.0
# Only this many times the wanted number of results are sorted, unless too few of them are visible.
_DEPTH = 3


class ByWording:
    def __init__(self, scope: Scope, query: str) -> None:
        self._scope, self._query = scope, query
        self._weights: dict[str, int] = {}
        self._known: dict[str, float] = {}

    def best(self, count: int) -> list[str]:
        """Return the ids of the best candidates, and store each query term's weight for `scores` to use."""
        found = self._look_up(count, most=COMMON, depth=_DEPTH * count)
        self._weights, holders, best = found["weights"], found["holders"], found["scores"]
        is_cut = COMMON in holders.values()
        # Most are archived, so look further.
        if len(best) < count and (is_cut or sum(holders.values()) > _DEPTH * count):
            return list(self._look_up(count, most=None, depth=None)["scores"])
        if is_cut:  # A common term's list was cut short, so also fetch the memories that have every term.
            return [*dict.fromkeys([*self._scope.ids(SQL["holding_all"], terms=[*holders], count=count), *best])]
        self._known = best
        return list(best)

    def scores(self, ids: Collection[str]) -> dict[str, float]:
        """Score each memory by the share of the query's terms that it contains, with rare terms weighing most."""
        terms, weights, unknown = [*self._weights], [*self._weights.values()], list(set(ids) - self._known.keys())
        rows = self._scope.store.rows(SQL["scores"], ids=unknown, terms=terms, weights=weights, halving=_HALVING_LENGTH)
        held, total = self._known | {row["id"]: row["score"] for row in rows}, sum(weights) or 1
        return {id: held[id] / total for id in ids if id in held}

    def _look_up(self, count: int, **bounds: int | None) -> Row:
        scope = self._scope
        holders = SQL["own_holders"].format(table=scope.term_table) if scope.term_table else SQL["shared_holders"]
        query = SQL["look_up"].replace("{holders}", holders)
        parameters = {"query": self._query, "size": scope.size, "halving": _HALVING_LENGTH, "count": count}
        (found,) = scope.rows(query, **parameters, **bounds)
        return found
