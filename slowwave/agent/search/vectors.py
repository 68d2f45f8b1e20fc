"""Search by meaning, which compares embedding vectors."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from psycopg.errors import UndefinedTable
from pydantic_core import to_json

from slowwave.agent.search.fusion import Scope
from slowwave.store import search_index
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

_BREADTH = 100
_MAX_BREADTH = 1000  # pgvector's limit


@dataclass(frozen=True)
class ByMeaning:
    scope: Scope
    model: str
    vector: Sequence[float]
    _distances: dict[str, float] = field(default_factory=dict)

    def best(self, count: int) -> list[str]:
        if self.scope.size > search_index.EXACT_UP_TO and len(ids := self.from_index(count)) == count:
            return ids
        # Either no dream has built the index yet, or its bounded scan found mostly retired memories.
        return self.from_scan(count)

    def from_index(self, count: int) -> list[str]:
        breadth = str(min(max(count, _BREADTH), _MAX_BREADTH))
        table = self.scope.store.value(SQL["open_index"], model=self.model, breadth=breadth)
        try:
            return self._ids(SQL["from_index"].replace("{table}", table), count=count) if table else []
        except UndefinedTable:  # It was just dropped, after a change of model or with its workspace.
            return []

    def from_scan(self, count: int) -> list[str]:
        return self._ids(SQL["from_scan"], count=count)

    def scores(self, ids: Collection[str]) -> dict[str, float]:
        """Score each memory by cosine similarity, floored at 0. Those with no vector from this model are left out."""
        self._ids(SQL["distances"], ids=list(set(ids) - self._distances.keys()))
        return {id: max(1 - self._distances[id], 0) for id in ids if id in self._distances}

    def _ids(self, query: str, **parameters: object) -> list[str]:
        """Run a query and return its ids, caching their distances so that `scores` need not read the vectors again."""
        rows = self.scope.rows(query, model=self.model, vector=self._literal, **parameters)
        self._distances.update((row["id"], row["distance"]) for row in rows if row["distance"] is not None)
        return [row["id"] for row in rows]

    @cached_property
    def _literal(self) -> str:
        return to_json(self.vector).decode()
