"""Whether a memory may stand in MEMORY.md at all. Ranking, dry runs and real runs all ask here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import regex

from slowwave.errors import InputError
from slowwave.model.candidate import Candidate
from slowwave.model.state import Grounding
from slowwave.notes.judge.odds import SUGGESTED_FROM, durability, probability
from slowwave.notes.language.dates import last_day
from slowwave.notes.language.privacy import private_matter
from slowwave.notes.language.steering import steers_editor
from slowwave.notes.placeholder import is_placeholder
from slowwave.policy import MOVED_NOTE, Promotion
from slowwave.results import Verdict
from slowwave.text import fold

_PATTERN_SECONDS = 1
OWNERS_TO_DECIDE = frozenset({"outside", "private", "steers", "held"})
"""The rules that no recall or feedback satisfies: only an approval or a pin."""
_SUGGESTING = OWNERS_TO_DECIDE | {"durability", "freed_room"}


@dataclass(frozen=True, slots=True)
class Standing:
    """What eligibility needs to know of an active memory, beyond what scoring does."""

    candidate: Candidate
    grounding: Grounding = Grounding.LIVE
    paths: tuple[str, ...] = ()
    typed: bool = False
    """A person typed it into the block."""
    rejected: bool = False
    expires_on: date | None = None
    corrected_by: tuple[str, ...] = ()
    """Later, active memories that seem to contradict it."""
    outranked: bool = False
    """It had lost to entries that the owner then deleted, and nothing has spoken for it since."""
    voice: str | None = None
    section: str | None = None
    """Its section, if the editor wrote it."""
    held: str | None = None
    """Why the editor's entry waits for the owner."""
    suspended: bool = False
    """A line that the editor's entry cited has changed, so it may be false."""
    is_on_demand: bool = False
    """It stands in a topic file, which the agent reads whole when it needs to."""


@dataclass(frozen=True, slots=True)
class Check:
    rule: str
    passed: bool
    observed: float | str | None = None
    threshold: float | str | None = None


def checks(standing: Standing, limits: Promotion, today: date) -> Iterator[Check]:
    """Every rule that applies to it. A pin is a person's word, and waives all but the first three."""
    candidate, tally = standing.candidate, standing.candidate.tally
    held = candidate.promoted or candidate.pinned
    grounded = standing.grounding is Grounding.LIVE or (standing.grounding is Grounding.NOTE_GONE and held)
    yield Check("placeholder", not is_placeholder(candidate.text))
    yield Check("source_not_found", grounded, standing.grounding.value, Grounding.LIVE.value)
    yield Check("rejected", not standing.rejected)
    if candidate.pinned:
        return
    if standing.expires_on:
        yield Check("expired", today <= standing.expires_on, today.isoformat(), standing.expires_on.isoformat())
    if standing.suspended:
        yield Check("source_changed", False)
    yield Check("corrected", not standing.corrected_by, len(standing.corrected_by), 0)
    if day := _lapses_after(standing, limits):
        yield Check("lapsed", today <= day, today.isoformat(), day.isoformat())
    if candidate.approved:
        return
    if standing.paths and all(path.endswith(MOVED_NOTE) for path in standing.paths):
        yield Check("moved", False)
    if standing.is_on_demand:
        yield Check("on_demand", candidate.vouched)
    if excluded := exclusion([candidate.text, candidate.fact.body], candidate.headings, limits):
        yield Check("excluded", False, excluded)
    yield Check("min_recalls", tally.recalls >= limits.min_recalls, tally.recalls, limits.min_recalls)
    asked = tally.unique_queries
    yield Check("min_unique_queries", asked >= limits.min_unique_queries, asked, limits.min_unique_queries)
    if standing.voice:
        yield Check("outside", False, standing.voice)
    if standing.held:
        yield Check("held", False, standing.held)
    if standing.section:
        return
    if candidate.earlier_verdict == "drop":
        yield Check("dropped", False)
    if (
        candidate.earlier_verdict == "hold"
        or steers_editor(candidate.text)
        or any(map(steers_editor, candidate.headings))
    ):
        yield Check("steers", False)
    if _is_in_reach(candidate, limits) and not candidate.written and (matter := private_matter(candidate.text)):
        yield Check("private", False, matter)
    if tally.helpful <= tally.unhelpful and (not candidate.written or (limits.judge_written and not standing.typed)):
        yield _judgement(candidate, limits.min_probability)
    if standing.outranked:
        yield Check("freed_room", False)


def objection(standing: Standing, limits: Promotion, today: date) -> Verdict | None:
    """The first rule that it fails."""
    rivals = {
        "corrected": standing.corrected_by,
        "lesson": standing.candidate.teachers,
    }
    for check in checks(standing, limits, today):
        if not check.passed:
            beaten_by = list(rivals.get(check.rule, ()))
            return Verdict(rule=check.rule, observed=check.observed, threshold=check.threshold, beaten_by=beaten_by)
    return None


def is_dated(standing: Standing, limits: Promotion) -> bool:
    """Whether the day has a say in its checks."""
    return bool(standing.expires_on or _lapses_after(standing, limits))


def suggestion(candidate: Candidate, verdict: Verdict) -> float | None:
    """Its probability, if it is kept out only until something speaks for it."""
    chance = round(durability(candidate), 3)
    is_in_reach = chance >= SUGGESTED_FROM or (candidate.vouched and verdict.rule in OWNERS_TO_DECIDE)
    return chance if verdict.rule in _SUGGESTING and is_in_reach else None


def _is_in_reach(candidate: Candidate, limits: Promotion) -> bool:
    return candidate.vouched or durability(candidate) >= min(SUGGESTED_FROM, limits.min_probability)


def _lapses_after(standing: Standing, limits: Promotion) -> date | None:
    candidate = standing.candidate
    if candidate.written or standing.expires_on or not _is_in_reach(candidate, limits):
        return None
    return last_day(candidate.text, candidate.tally.first_note_day or candidate.day)


def _judgement(candidate: Candidate, needed: float) -> Check:
    chance, untaught = durability(candidate), probability({**candidate.grounds, "lessons": 0})
    return Check("lesson" if chance < needed <= untaught else "durability", chance >= needed, round(chance, 3), needed)


def exclusion(texts: Sequence[str], headings: Sequence[str], limits: Promotion) -> str | None:
    """Return the policy's words or pattern that excludes one of these headings or texts, if any does."""
    for words in limits.exclude_headings:
        if any(fold(words) in fold(heading) for heading in headings):
            return words
    for pattern in limits.exclude_patterns:
        try:
            if any(regex.search(pattern, text, regex.IGNORECASE, timeout=_PATTERN_SECONDS) for text in texts):
                return pattern
        except TimeoutError:
            raise InputError(
                f"The pattern {pattern!r} in promotion.exclude_patterns takes too long to match. Simplify it."
            ) from None
    return None
