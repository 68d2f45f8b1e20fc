"""Whether a memory may stand in MEMORY.md at all. Ranking, dry runs and real runs all ask here."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from slowwave.notes.placeholder import is_placeholder
from slowwave.policy import Promotion
from slowwave.ranking.candidate import Candidate
from slowwave.ranking.judge import MIN_DURABILITY, durability
from slowwave.results import Verdict
from slowwave.retention.state import Grounding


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
    yield Check("corrected", not standing.corrected_by, len(standing.corrected_by), 0)
    yield Check("min_recalls", tally.recalls >= limits.min_recalls, tally.recalls, limits.min_recalls)
    asked = tally.unique_queries
    yield Check("min_unique_queries", asked >= limits.min_unique_queries, asked, limits.min_unique_queries)
    if not candidate.written and tally.helpful <= tally.unhelpful:
        lasting = durability(candidate)
        yield Check("durability", lasting >= MIN_DURABILITY, round(lasting, 3), MIN_DURABILITY)


def objection(standing: Standing, limits: Promotion, today: date) -> Verdict | None:
    """The first rule that it fails."""
    for check in checks(standing, limits, today):
        if not check.passed:
            beaten_by = list(standing.corrected_by) if check.rule == "corrected" else []
            return Verdict(rule=check.rule, observed=check.observed, threshold=check.threshold, beaten_by=beaten_by)
    return None
