"""The half of search that compares vectors."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from slowwave.search.fusion import Scope
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

EXACT_UP_TO = 5000
"""In a workspace of this size a scan is quick, and no other workspace's vectors can get in its way."""

_BREADTH = 100
_MAX_BREADTH = 1000  # pgvector's limit


@dataclass(frozen=True)
class ByMeaning:
    scope: Scope
    model: str
    vector: Sequence[float]

    def best(self, count: int) -> list[str]:
        if self.scope.size > EXACT_UP_TO and len(ids := self.from_index(count)) == count:
            return ids
        # The index is shared and its scan is bounded, so filters can leave it short.
        return self.from_scan(count)

    def from_index(self, count: int) -> list[str]:
        store = self.scope.store
        with store.connection.transaction(force_rollback=True):  # which takes the settings back
            store.execute(SQL["prefer_index"], breadth=str(min(max(count, _BREADTH), _MAX_BREADTH)))
            return self._ids(SQL["from_index"].replace("{size}", str(len(self.vector))), count)

    def from_scan(self, count: int) -> list[str]:
        return self._ids(SQL["from_scan"], count)

    def scores(self, ids: Collection[str]) -> dict[str, float]:
        """Cosine similarity, from 0. A memory without a vector from this model has none."""
        rows = self.scope.store.rows(SQL["scores"], ids=list(ids), model=self.model, vector=self._literal)
        return {row["id"]: row["score"] for row in rows}

    def _ids(self, query: str, count: int) -> list[str]:
        return self.scope.ids(query, count=count, model=self.model, vector=self._literal)

    @cached_property
    def _literal(self) -> str:
        return str(list(self.vector))
