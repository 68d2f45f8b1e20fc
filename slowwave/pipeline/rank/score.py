"""Scores how useful a memory is likely to be, as a sum of named parts."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slowwave.model.candidate import Candidate
from slowwave.notes.judge.features import features
from slowwave.notes.judge.fitted import usable_embedding
from slowwave.notes.judge.odds import durability
from slowwave.notes.language.orders import is_order
from slowwave.text import terms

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

# The usual spread of each measure of likeness within a workspace, which puts the two on one scale.
_SPREAD_BY_MEANING = 0.06
_SPREAD_BY_TERMS = 0.12
_MOST_DEVIATIONS = 2.5
# A handful of memories has no usual theme, so distinctness fades in: half strength at this many.
_FEW = 20


@dataclass(frozen=True, slots=True)
class Score:
    parts: dict[str, float]

    @property
    def total(self) -> float:
        return math.fsum(self.parts.values())

    @property
    def value(self) -> float:
        """Return the memory's expected use, relative to other memories. A part of 0.7 doubles it."""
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

    Pass the candidates' `text_signals` as `of_texts` to save computing them again.
    """
    of_texts = of_texts or [text_signals(candidate) for candidate in candidates]
    days = [_latest_evidence(candidate) for candidate in candidates]
    newest = max(days, default=date.min)
    scores = []
    for candidate, of_text, day, distinct in zip(candidates, of_texts, days, _distinctness(candidates), strict=True):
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
        # Agents follow rules and habits without searching for them, so these get a bonus in place of recalls.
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
    """Map a count to the range 0 to 1, so that a memory which almost every search returns cannot dominate."""
    return count / (count + half_at)


def _latest_evidence(candidate: Candidate) -> date:
    tally = candidate.tally
    # A note named for a day still to come counts from the day on which it was read.
    written = min(candidate.day, tally.last_sighted_at.date()) if tally.last_sighted_at else candidate.day
    return max([written, *(time.date() for time in (tally.last_recalled_at, tally.last_helpful_at) if time)])


def _distinctness(candidates: Sequence[Candidate]) -> list[float]:
    """Return how far each memory stands from the rest, since what is said all the time is seldom asked for.

    It is in standard deviations: by meaning where the model can read the memory, and otherwise by its terms.
    """
    embeddings = [usable_embedding(candidate) for candidate in candidates]
    by_meaning = iter(_standardised(_likeness_of_meaning([e for e in embeddings if e is not None])))
    unread = [candidate.text for candidate, e in zip(candidates, embeddings, strict=True) if e is None]
    by_terms = iter(_standardised(_likeness_of_terms(unread)))
    return [next(by_terms if embedding is None else by_meaning) for embedding in embeddings]


def _likeness_of_meaning(embeddings: list[NDArray[np.float32]]) -> list[float]:
    """Return each embedding's mean cosine with the others. Using their sum avoids comparing every pair."""
    total = sum(embeddings, np.float64(0))
    others = max(len(embeddings) - 1, 1)
    return [(float(np.dot(embedding, total)) - 1) / others / _SPREAD_BY_MEANING for embedding in embeddings]


def _likeness_of_terms(texts: list[str]) -> list[float]:
    """Return how common each text's terms are among all the texts, on a log scale."""
    found = [terms(text) for text in texts]
    holders = Counter(term for text_terms in found for term in text_terms)
    scale = math.log(max(len(texts), 2)) * _SPREAD_BY_TERMS
    return [math.fsum(math.log(holders[term]) for term in own) / max(len(own), 1) / scale for own in found]


def _standardised(likeness: list[float]) -> list[float]:
    usual = math.fsum(likeness) / max(len(likeness), 1)
    strength = len(likeness) / (len(likeness) + _FEW)
    # Rounded, so that the order in which floats were added cannot break a tie.
    return [round(strength * min(max(usual - value, -_MOST_DEVIATIONS), _MOST_DEVIATIONS), 4) for value in likeness]
