"""What `search` returns."""

from collections.abc import Iterable

from pydantic import Field

from slowwave.results import Memory, Notice


class ScoredMemory(Memory):
    score: float
    """From 0 to 1: how well it answers the query."""
    doubted_by: list[str] = Field(default_factory=list)
    """Later memories that seem to correct it."""


class SearchResults(list[ScoredMemory]):
    """Best first. A plain list, which also has the search's `warnings`."""

    def __init__(self, matches: Iterable[ScoredMemory] = (), warnings: Iterable[Notice] = ()) -> None:
        super().__init__(matches)
        self.warnings = list(warnings)
