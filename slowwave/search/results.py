"""What `search` returns."""

from collections.abc import Iterable

from slowwave.results import Memory, Notice


class Match(Memory):
    score: float
    """From 0 to 1: how well it answers the query."""


class Matches(list[Match]):
    """Best first. A plain list, which also has the search's `warnings`."""

    def __init__(self, matches: Iterable[Match] = (), warnings: Iterable[Notice] = ()) -> None:
        super().__init__(matches)
        self.warnings = list(warnings)
