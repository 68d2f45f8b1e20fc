"""Search by words. The SQL function `search_terms` decides what counts as a term."""

from collections.abc import Sequence

from slowwave.agent.search.scope import Scope
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

COMMON = 2000
"""At most this many memories are read for each term, which bounds the work in a large workspace."""

# Only this many times the wanted number of results are sorted, unless too few of them are visible.
_DEPTH = 3


class ByWording:
    def __init__(self, scope: Scope, words: str, days: Sequence[str] = ()) -> None:
        self._scope, self._words, self._days = scope, words, list(days)
        self.shares: dict[str, float] = {}
        """Each query term that some memory has, with its share of the whole query's weight. `best` sets this."""

    def best(self, count: int) -> list[str]:
        """Return the ids of the memories that have the most of the query's terms, with rare terms weighing most."""
        found = self._look_up(count, most=COMMON, depth=_DEPTH * count)
        holders, best = found["holders"], list(found["best"])
        self.shares = {term: found["weights"][term] / found["total"] for term in sorted(holders)}
        is_cut = COMMON in holders.values()
        # Most are archived, so look further.
        if len(best) < count and (is_cut or sum(holders.values()) > _DEPTH * count):
            return list(self._look_up(count, most=None, depth=None)["best"])
        if is_cut:  # A common term's list was cut short, so also fetch the memories that have every term.
            return [*dict.fromkeys([*self._scope.ids(SQL["holding_all"], terms=[*holders], count=count), *best])]
        return best

    def _look_up(self, count: int, **bounds: int | None) -> Row:
        scope = self._scope
        holders = SQL["own_holders"].format(table=scope.term_table) if scope.term_table else SQL["shared_holders"]
        query = SQL["look_up"].replace("{holders}", holders)
        (found,) = scope.rows(query, words=self._words, days=self._days, size=scope.size, count=count, **bounds)
        return found
