"""The memories among which a search looks."""

from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

_COUNTED_UP_TO = 10_000


class Scope:
    def __init__(self, store: Store, *, archived: bool = False) -> None:
        self.store = store
        self.size = int(store.value(SQL["size"], most=_COUNTED_UP_TO))
        """Of the whole workspace. Past 10,000 the number changes nothing, so counting stops there."""
        self._visible = "true" if archived else f"({SQL['visible']})"

    def ids(self, query: str, /, **parameters: object) -> list[str]:
        """In the query, `{visible}` stands for the condition that the memory `m` is within the scope."""
        return self.store.column(query.replace("{visible}", self._visible), **parameters)
