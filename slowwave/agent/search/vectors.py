"""Search by meaning, which compares embedding vectors."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from psycopg.errors import UndefinedTable
from pydantic_core import to_json

from slowwave.agent.search.scope import Scope
from slowwave.store import search_index
from slowwave.store.memories import vector_of
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

_BREADTH = 100
_MAX_BREADTH = 1000  # pgvector's limit
_SAMPLE = 128
_FEWEST_FOR_MEAN = 20
_MEANS_KEPT = 256
# Only this many times the wanted number of results are sorted, unless too few of them are visible.
_DEPTH = 3

_means: dict[tuple[str, int, str, int], NDArray[np.float32] | None] = {}


class ByMeaning:
    """Compares a query's vector with those that one model made of the memories.

    What all of a workspace's memories have in common, such as its owner's name, tells none of them apart. So the query
    loses its part along their mean, and every memory gets the same credit for that part.
    """

    def __init__(self, scope: Scope, model: str, vector: NDArray[Any], *, settled: bool = False) -> None:
        """`settled` says that all memories have this model's vectors, so that their mean is worth keeping."""
        self._scope, self._model = scope, model
        self._shared = 0.0
        if (mean := _mean(scope, model, keep=settled)) is not None:
            self._shared = float(vector @ mean)
            vector = vector - mean * self._shared / (mean @ mean)
        self._length = float(np.linalg.norm(vector))
        self._literal = to_json(vector.astype(float).round(7).tolist()).decode()
        self._similarities: dict[str, float] = {}

    def best(self, count: int) -> list[str]:
        if self._scope.size > search_index.EXACT_UP_TO and len(ids := self.from_index(count)) == count:
            return ids
        # Either no dream has built the index yet, or its bounded scan found mostly retired memories.
        return self.from_scan(count)

    def from_index(self, count: int) -> list[str]:
        breadth = str(min(max(count, _BREADTH), _MAX_BREADTH))
        table = self._scope.store.value(SQL["open_index"], model=self._model, breadth=breadth)
        try:
            return (
                self._ids(SQL["from_index"].replace("{table}", table).replace("{count}", str(count))) if table else []
            )
        except UndefinedTable:  # It was just dropped, after a change of model or with its workspace.
            return []

    def from_scan(self, count: int) -> list[str]:
        ids = self._ids(SQL["from_scan"], count=count, depth=_DEPTH * count)
        is_whole = len(ids) == count or self._scope.size <= _DEPTH * count
        return ids if is_whole else self._ids(SQL["from_scan"], count=count, depth=None)

    def similarities(self, ids: Collection[str]) -> dict[str, float]:
        """Return each memory's similarity to the query, from 0 to 1. Those of other models are left out."""
        if unknown := [id for id in ids if id not in self._similarities]:
            self._ids(SQL["distances"], ids=unknown)
        return {id: self._similarities[id] for id in ids if id in self._similarities}

    def _ids(self, query: str, **parameters: object) -> list[str]:
        """Run a query and return its ids. Their similarities are kept, so that no vector is read twice."""
        rows = self._scope.rows(query, model=self._model, vector=self._literal, **parameters)
        for row in rows:
            if row["distance"] is not None:
                self._similarities[row["id"]] = min(max(0, (1 - row["distance"]) * self._length + self._shared), 1)
        return [row["id"] for row in rows]


def _mean(scope: Scope, model: str, *, keep: bool) -> NDArray[np.float32] | None:
    """Return the mean of a sample of the vectors. It hardly moves, so it is kept while the workspace keeps its size."""
    key = scope.store.url, scope.store.workspace_id, model, scope.size
    with suppress(KeyError):
        return _means[key]
    mean = vector_of(scope.store.value(SQL["mean"], model=model, sample=_SAMPLE, fewest=_FEWEST_FOR_MEAN))
    if len(_means) >= _MEANS_KEPT:
        _means.clear()
    if keep:
        _means[key] = mean
    return mean
