"""A memory's lifecycle state, and each change to that state as a pure function."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from typing import NamedTuple

from slowwave.model.decay import Rule, fades_at
from slowwave.model.tally import Tally


class Status(StrEnum):
    ACTIVE = "active"
    QUARANTINED = "quarantined"
    ARCHIVED = "archived"


class Reason(StrEnum):
    """Why a memory is not active."""

    STALE = "stale"
    EXPIRED = "expired"
    DANGLING = "dangling"
    RETRACTED = "retracted"
    SUPERSEDED = "superseded"
    MANUAL = "manual"
    INVALID = "invalid"
    MERGED = "merged"
    RESTATED = "restated"
    REPLACED = "replaced"
    JUNK = "junk"
    WITHHELD = "withheld"
    RETIRED = "retired"


PROTECTED = frozenset(
    {Reason.MANUAL, Reason.INVALID, Reason.MERGED, Reason.RESTATED, Reason.REPLACED, Reason.JUNK, Reason.WITHHELD}
)


class Grounding(StrEnum):
    LIVE = "live"
    NOTE_GONE = "note_gone"
    RETRACTED = "retracted"


class Due(NamedTuple):
    at: datetime
    reason: Reason


@dataclass(frozen=True, slots=True)
class State:
    memory_id: str
    rule: Rule
    period_start: datetime
    since: datetime
    """The time at which the memory entered its current status."""
    status: Status = Status.ACTIVE
    reason: Reason | None = None
    promoted: bool = False
    pinned: bool = False
    rejected: bool = False
    """Whether a person has said that the memory must not go into MEMORY.md."""
    needs_note: bool = False
    compared: bool = False
    """Whether it has been compared with other memories, to find duplicates and corrections."""
    restored_at: datetime | None = None
    expires_on: date | None = None
    prior: float = 0.0
    revision: int = 1
    # These two are derived from the memory's evidence and sources, and no transition changes them.
    tally: Tally = field(default_factory=Tally)
    grounding: Grounding = Grounding.LIVE
    fades: bool = True
    """False for an entry of the editor's, which stays until it is replaced or retired."""

    @property
    def protected(self) -> bool:
        return self.reason in PROTECTED


def due(state: State) -> Due | None:
    """Return when (a local midnight) and why the memory is due to be archived, or None if it is not."""
    if state.status is Status.ARCHIVED or state.pinned:
        return None
    zone = state.rule.zone
    last_days: list[tuple[date, Reason]] = []
    if state.expires_on:
        last_days.append((state.expires_on, Reason.EXPIRED))
    if state.reason:
        grace_end = state.since + timedelta(days=state.rule.grace_days)
        last_days.append((grace_end.astimezone(zone).date(), state.reason))
    elif state.fades and not state.promoted:
        faded = fades_at(state.period_start, state.tally, state.rule)
        last_days.append((faded.astimezone(zone).date(), Reason.STALE))
    if not last_days:
        return None
    last_day, reason = min(last_days)
    last_day = min(max(last_day, date(1900, 1, 1)), date(9000, 1, 1))  # "9999-12-31" has no next day
    return Due(datetime.combine(last_day + timedelta(days=1), time(), zone).astimezone(UTC), reason)


def follow_notes(state: State, now: datetime) -> State:
    """Quarantine a memory whose notes are gone, or reactivate it if they are back. Runs after every transition."""
    if not state.needs_note or state.grounding is Grounding.LIVE:
        lost = state.reason in (Reason.DANGLING, Reason.RETRACTED)
        return replace(_activate(state, now), period_start=now, compared=False) if lost else state
    # People delete old notes once their gist is promoted, so only deleting the line itself demotes the memory.
    if state.grounding is Grounding.NOTE_GONE and (state.promoted or state.pinned):
        return _activate(state, now) if state.status is Status.QUARANTINED else state
    if state.status is not Status.ACTIVE:
        return state
    reason = Reason.RETRACTED if state.grounding is Grounding.RETRACTED else Reason.DANGLING
    return replace(state, status=Status.QUARANTINED, reason=reason, since=now, promoted=False)


def archive(state: State, reason: Reason, now: datetime) -> State:
    if state.protected:
        return state
    return replace(state, status=Status.ARCHIVED, reason=reason, since=now, promoted=False)


def restore(state: State, now: datetime) -> State:
    """Make a memory active again, even a protected one, and clear whatever would retire it again at once."""
    expired = state.expires_on is not None and state.expires_on < now.astimezone(state.rule.zone).date()
    return replace(
        state if state.status is Status.ACTIVE else _activate(state, now),
        period_start=now,
        restored_at=now,
        rejected=False,
        expires_on=None if expired else state.expires_on,
        needs_note=state.needs_note and state.grounding is Grounding.LIVE,
    )


def use(state: State, now: datetime) -> State:
    """Apply a recall or helpful feedback, which reactivates a memory that was archived for disuse."""
    return replace(_activate(state, now), compared=False) if state.reason is Reason.STALE else state


def sight(state: State, now: datetime) -> State:
    """Apply a new mention in a note: reactivate a stale or superseded memory, and have it compared again."""
    if state.reason in (Reason.STALE, Reason.SUPERSEDED):
        state = _activate(state, now)
    return replace(state, compared=False)


def invalidate(state: State, at: datetime, now: datetime) -> State:
    overruled = state.restored_at is not None and at < state.restored_at
    return state if overruled else archive(state, Reason.INVALID, now)


def rewrite(state: State, now: datetime) -> State:
    """Apply a write through the API: the memory no longer depends on a note, and its decay starts again."""
    if state.protected:
        return state
    return replace(sight(state, now), needs_note=False, period_start=max(now, state.period_start))


def set_expiry(state: State, day: date | None, now: datetime) -> State:
    extended = day is None or day >= now.astimezone(state.rule.zone).date()
    if state.reason is Reason.EXPIRED and extended:
        state = replace(_activate(state, now), period_start=now)
    return replace(state, expires_on=day)


def pin(state: State) -> State:
    return replace(state, pinned=True, rejected=False)


def unpin(state: State, now: datetime) -> State:
    return replace(state, pinned=False, period_start=now) if state.pinned else state


def promote(state: State) -> State:
    return replace(state, promoted=state.status is Status.ACTIVE)


def demote(state: State, now: datetime) -> State:
    return replace(state, promoted=False, period_start=now) if state.promoted else state


def reject(state: State, now: datetime) -> State:
    return replace(demote(unpin(state, now), now), rejected=True)


def _activate(state: State, now: datetime) -> State:
    return replace(state, status=Status.ACTIVE, reason=None, since=now)
