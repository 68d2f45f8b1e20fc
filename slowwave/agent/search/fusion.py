"""The memories among which a search looks, and one ranking of them from its two halves."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Protocol

from slowwave.store import search_index
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

_MIN_CANDIDATES = 40
_COUNTED_UP_TO = 10_000


class Half(Protocol):
    def best(self, count: int) -> list[str]: ...

    def scores(self, ids: Collection[str]) -> dict[str, float]:
        """Asked after `best`."""


def fuse(halves: Sequence[Half], limit: int) -> dict[str, float]:
    """The best ids with their scores, best first.

    Each half proposes candidates, and each scores them all. A memory gets the mean of the scores that it has, so
    one that waits for its embedding competes by its words. Scores rather than ranks are fused: they keep how far
    an exact identifier is ahead, and they tell ranking whether a recall was a good match or the best of a bad lot.
    """
    candidates = {id for half in halves for id in half.best(max(limit, _MIN_CANDIDATES))}
    scores = [half.scores(candidates) for half in halves]
    fused = {id: fmean(of[id] for of in scores if id in of) for id in set().union(*scores)}
    return {id: fused[id] for id in sorted(fused, key=lambda id: (-fused[id], id))[:limit]}


class Scope:
    def __init__(self, store: Store, *, archived: bool = False) -> None:
        self.store = store
        self.size = int(store.value(SQL["size"], most=_COUNTED_UP_TO))
        """Of the whole workspace. Past 10,000 the number changes nothing, so counting stops there."""
        is_large = self.size > search_index.EXACT_UP_TO
        self.term_table: str | None = store.value(SQL["term_table"]) if is_large else None
        """Its own, once a dream has indexed it."""
        self._visible = "true" if archived else f"({SQL['visible']})"

    def applied_to(self, query: str) -> str:
        """In the query, `{visible}` stands for the condition that the memory `m` is within the scope."""
        return query.replace("{visible}", self._visible)

    def ids(self, query: str, /, **parameters: object) -> list[str]:
        return self.store.column(self.applied_to(query), **parameters)
