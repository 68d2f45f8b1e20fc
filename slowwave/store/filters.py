"""Narrows searches and lists to the memories that were stated at certain times, or with certain metadata."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Self

from pydantic import BaseModel, ValidationError

from slowwave.errors import InputError
from slowwave.model.metadata import Metadata, Time, Value
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import as_json
from slowwave.validation import explain_faults

SQL = queries_beside(__file__)

Bound = datetime | date | str | None
"""One end of a period: a time, a whole day, or either of them in ISO format."""


class _Checked(BaseModel):
    since: Time | None
    until: Time | None
    metadata: Metadata


@dataclass(frozen=True, slots=True)
class Filter:
    """Admits a memory if one of its occurrences lies in the period, ends included, and has all of the metadata."""

    since: datetime | None = None
    until: datetime | None = None
    metadata: Mapping[str, Value] = field(default_factory=dict)

    @classmethod
    def of(cls, session: Session, since: Bound, until: Bound, metadata: Mapping[str, Value] | None) -> Self:
        """Check a caller's arguments. A day, or a time without an offset, is taken in the workspace's zone."""
        given = {"since": _as_time(since, time.min), "until": _as_time(until, time.max), "metadata": metadata or {}}
        try:
            checked = _Checked.model_validate(given)
        except ValidationError as error:
            faults = "; ".join(sentence for _, sentence in explain_faults(error))
            remedy = "Correct the filter. A time looks like 2026-03-02T09:00:00Z, and a day like 2026-03-02."
            raise InputError(f"{faults}. {remedy}") from None
        first, last = (bound and session.in_zone(bound) for bound in (checked.since, checked.until))
        if first and last and first > last:
            raise InputError("'since' is later than 'until', so nothing could match. Swap them.")
        return cls(first, last, checked.metadata)

    @property
    def condition(self) -> str:
        """Return the SQL condition that the memory `m` passes. Its query must be given `parameters`."""
        return SQL["passes"] if self.since or self.until or self.metadata else "true"

    @property
    def parameters(self) -> dict[str, object]:
        return {"filter_since": self.since, "filter_until": self.until, "filter_metadata": as_json(self.metadata)}


NO_FILTER = Filter()


def _as_time(bound: Bound, time_of_day: time) -> object:
    """Turn a day into this time on it. Anything else is returned as it is, for Pydantic to check."""
    if isinstance(bound, str):
        with suppress(ValueError):
            bound = date.fromisoformat(bound)
    return datetime.combine(bound, time_of_day) if type(bound) is date else bound
