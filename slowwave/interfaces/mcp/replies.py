"""The MCP tools' replies, cut down to the fields that are worth space in an agent's context."""

from datetime import datetime
from typing import Self

from slowwave.model.metadata import Value
from slowwave.results import ChangeResult, Notice, RefusedEdit, Result, SearchResults, Source


class Recalled(Result):
    id: str
    text: str
    section: str | None
    status: str
    score: float
    doubted_by: list[str]
    old: bool
    voice: str | None
    sources: list[Source]
    speaker: str | None
    conversation: str | None
    time: datetime | None
    metadata: dict[str, Value]


class Found(Result):
    results: list[Recalled]
    warnings: list[Notice]

    @classmethod
    def of(cls, matches: SearchResults) -> Self:
        results = [Recalled.model_validate(match, from_attributes=True) for match in matches]
        return cls(results=results, warnings=matches.warnings)


class Remembered(Result):
    id: str
    outcome: str
    """`created`, or `unchanged` if the memory already existed."""
    warnings: list[Notice]


class Changed(Result):
    id: str
    text: str
    section: str | None
    status: str
    warnings: list[Notice]

    @classmethod
    def of(cls, change: ChangeResult) -> Self:
        it = change.memory
        return cls(id=it.id, text=it.text, section=it.section, status=it.status, warnings=change.warnings)


class Edited(Result):
    run_id: str | None
    status: str
    counts: dict[str, int]
    refused: list[RefusedEdit]
    warnings: list[Notice]
