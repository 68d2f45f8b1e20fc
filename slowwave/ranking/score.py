"""What a memory is worth, as a sum of named parts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from slowwave.ranking.candidate import Candidate
from slowwave.ranking.judge import durability


@dataclass(frozen=True, slots=True)
class Score:
    parts: dict[str, float]

    @property
    def total(self) -> float:
        return sum(self.parts.values())

    @property
    def value(self) -> float:
        """Expected later use, always above zero."""
        return math.exp(self.total)


def score(candidates: Sequence[Candidate]) -> list[Score]:
    return [
        Score(
            {
                "text": durability(candidate),
                "frequency": 0.2 * math.log1p(candidate.tally.credit),
                "relevance": 0.3 * candidate.tally.best_relevance,
                "diversity": 0.1 * math.log1p(candidate.tally.unique_queries),
                "spread": 0.1 * math.log1p(candidate.tally.recall_days),
                "feedback": math.log1p(candidate.tally.helpful) - math.log1p(candidate.tally.unhelpful),
                "confidence": candidate.confidence - 1,
            }
        )
        for candidate in candidates
    ]
