"""What a memory is worth, as a sum of named parts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from slowwave.model.candidate import Candidate
from slowwave.notes.judge.features import features
from slowwave.notes.judge.odds import durability
from slowwave.notes.language.orders import is_order
from slowwave.pipeline.rank.distinctness import distinctness

WEIGHTS: Mapping[str, float] = {
    # Set by reasoning; benchmarks/ranking/keep.py measures what each adds.
    "text": 0.5,
    "standing": 0.6,
    "order": 0.6,
    "frequency": 1.0,
    "relevance": 0.15,
    "diversity": 0.1,
    "spread": 0.6,
    "recency": 0.1,
    "feedback": 1.0,
    "confidence": 1.0,
    # Fitted by benchmarks/ranking/keep.py.
    "distinct": 0.4,
    "dated": 0.7,
}

_RECENCY_HALF_LIFE_DAYS = 30
_VOUCHED_DURABILITY = 0.9
_FLOOR = 0.05
_STANDING = frozenset({"kind:rule", "kind:settled", "kind:habit", "kind:preference"})
_DATED = frozenset({"kind:calendar", "kind:life_time"})


@dataclass(frozen=True, slots=True)
class Score:
    parts: dict[str, float]

    @property
    def total(self) -> float:
        return math.fsum(self.parts.values())

    @property
    def value(self) -> float:
        """Expected later use, in proportion to other memories'. A part of 0.7 doubles it."""
        return math.exp(self.total)


class TextSignals(NamedTuple):
    text: float
    standing: float
    order: float
    dated: float


def score(
    candidates: Sequence[Candidate], weights: Mapping[str, float] = WEIGHTS, of_texts: Sequence[TextSignals] = ()
) -> list[Score]:
    """Score memories of one workspace. No clock is read: without new evidence, no score changes.

    `of_texts` are their `text_signals`, if those are at hand.
    """
    of_texts = of_texts or [text_signals(candidate) for candidate in candidates]
    days = [_latest_evidence(candidate) for candidate in candidates]
    newest = max(days, default=date.min)
    scores = []
    for candidate, of_text, day, distinct in zip(candidates, of_texts, days, distinctness(candidates), strict=True):
        signals = of_text._asdict() | _of_evidence(candidate)
        signals["recency"] = 0.5 ** ((newest - day).days / _RECENCY_HALF_LIFE_DAYS)
        signals["distinct"] = distinct
        scores.append(Score({name: weight * signals[name] for name, weight in weights.items()}))
    return scores


def text_signals(candidate: Candidate) -> TextSignals:
    found = features(candidate.text)
    lasting = durability(candidate)
    if candidate.vouched:
        lasting = max(lasting, _VOUCHED_DURABILITY)
    is_dated = not _DATED.isdisjoint(found)
    return TextSignals(
        text=math.log(max(lasting, _FLOOR)),
        # These are acted on without being searched for. This keeps them near the dated facts.
        standing=float(not is_dated and not _STANDING.isdisjoint(found)),
        order=float(is_order(candidate.text)),
        dated=float(is_dated),
    )


def _of_evidence(candidate: Candidate) -> dict[str, float]:
    tally = candidate.tally
    return {
        "frequency": _saturating((tally.recalls + tally.credit) / 2, half_at=15),
        "relevance": min(max(tally.best_relevance, 0.0), 1.0),
        "diversity": _saturating(tally.unique_queries, half_at=3),
        "spread": _saturating(tally.recall_days + max(tally.sightings - 1, 0) / 2, half_at=12),
        "feedback": math.log1p(tally.helpful) - math.log1p(tally.unhelpful),
        "confidence": math.log(max(candidate.confidence, _FLOOR)),
    }


def _saturating(count: float, *, half_at: float) -> float:
    """From 0 towards 1. Searches return some memories for almost any query, so counts may not run away."""
    return count / (count + half_at)


def _latest_evidence(candidate: Candidate) -> date:
    tally = candidate.tally
    # A note named for a day still to come counts from the day on which it was read.
    written = min(candidate.day, tally.last_sighted_at.date()) if tally.last_sighted_at else candidate.day
    return max([written, *(time.date() for time in (tally.last_recalled_at, tally.last_helpful_at) if time)])
