"""Defines which memories a search looks at."""

from datetime import date

from slowwave.store.connections import Row
from slowwave.store.filters import NO_FILTER, Filter
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

_COUNTED_UP_TO = 10_000


class Scope:
    def __init__(self, store: Store, today: date, *, archived: bool = False, only: Filter = NO_FILTER) -> None:
        self.store = store
        (found,) = store.rows(SQL["overview"], most=_COUNTED_UP_TO)
        self.size: int = found["size"]
        """The number of memories in the workspace, counted only up to 10,000 because more makes no difference."""
        self.term_table: str | None = found["term_table"]
        """The name of the workspace's own term index table, if a dream has built one."""
        self._visible = f"({'true' if archived else SQL['visible']}) AND {only.condition}"
        self._parameters = {"today": today, **only.parameters}

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        """Run a query in which `{visible}` stands for the condition that the memory `m` may be returned."""
        return self.store.rows(query.replace("{visible}", f"({self._visible})"), **self._parameters, **parameters)

    def ids(self, query: str, /, **parameters: object) -> list[str]:
        return [row["id"] for row in self.rows(query, **parameters)]
