"""Combines word search and vector search into one ranking, and defines which memories are searched."""

from collections.abc import Collection, Sequence
from datetime import date
from statistics import fmean
from typing import Protocol

from slowwave.store import search_index
from slowwave.store.connections import Row
from slowwave.store.filters import NO_FILTER, Filter
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

_MIN_CANDIDATES = 40
_COUNTED_UP_TO = 10_000


class Retriever(Protocol):
    def best(self, count: int) -> list[str]: ...

    def scores(self, ids: Collection[str]) -> dict[str, float]:
        """Return this search method's scores for these memories. Call `best` first."""


def fuse(retrievers: Sequence[Retriever], limit: int) -> dict[str, float]:
    """Return the best memories' ids with their scores, best first.

    Each search method proposes candidates, and each scores them all. A memory gets the mean of its scores, so one with
    no embedding yet competes on its words. Scores are averaged instead of ranks, because they show how far ahead an
    exact identifier is, and whether a result was a good match or only the best of a bad lot.
    """
    candidates = {id for retriever in retrievers for id in retriever.best(max(limit, _MIN_CANDIDATES))}
    scores = [retriever.scores(candidates) for retriever in retrievers]
    fused = {id: fmean(of[id] for of in scores if id in of) for id in set().union(*scores)}
    return {id: fused[id] for id in sorted(fused, key=lambda id: (-fused[id], id))[:limit]}


class Scope:
    def __init__(self, store: Store, today: date, *, archived: bool = False, only: Filter = NO_FILTER) -> None:
        self.store = store
        self.size = int(store.value(SQL["size"], most=_COUNTED_UP_TO))
        """The number of memories in the workspace, counted only up to 10,000 because more makes no difference."""
        is_large = self.size > search_index.EXACT_UP_TO
        self.term_table: str | None = store.value(SQL["term_table"]) if is_large else None
        """The name of the workspace's own term index table, if a dream has built one."""
        visible = "true" if archived else f"({SQL['visible']})".replace("%(today)s", f"date '{today}'")
        self._visible, self._parameters = f"({visible} AND {only.condition})", only.parameters

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        """Run a query in which `{visible}` stands for the condition that the memory `m` may be returned."""
        return self.store.rows(query.replace("{visible}", self._visible), **self._parameters, **parameters)

    def ids(self, query: str, /, **parameters: object) -> list[str]:
        return [row["id"] for row in self.rows(query, **parameters)]
