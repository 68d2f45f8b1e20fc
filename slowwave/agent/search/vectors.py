"""Search by meaning, which compares embedding vectors."""

from collections.abc import Collection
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


class ByMeaning:
    """Compares a query's vector with those that one model made of the memories.

    What all of a workspace's memories have in common, such as its owner's name, tells none of them apart. So the query
    loses its part along their mean, and every memory gets the same credit for that part.
    """

    def __init__(self, scope: Scope, model: str, vector: NDArray[Any]) -> None:
        self._scope, self._model = scope, model
        self._shared = 0.0
        mean = vector_of(scope.store.value(SQL["mean"], model=model, sample=_SAMPLE, fewest=_FEWEST_FOR_MEAN))
        if mean is not None:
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
            return self._ids(SQL["from_index"].replace("{table}", table), count=count) if table else []
        except UndefinedTable:  # It was just dropped, after a change of model or with its workspace.
            return []

    def from_scan(self, count: int) -> list[str]:
        return self._ids(SQL["from_scan"], count=count)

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
