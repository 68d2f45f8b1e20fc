"""How far a memory stands from the run of its workspace. What is said all the time is seldom asked for."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from slowwave.model.candidate import Candidate
from slowwave.notes.judge.fitted import usable_embedding
from slowwave.text import terms

# The usual spread of each measure within a workspace, which puts the two on one scale.
_SPREAD_BY_MEANING = 0.06
_SPREAD_BY_TERMS = 0.12
_LIMIT = 2.5
# A handful of memories has no usual theme, so the signal fades in: half strength at this many.
_FEW = 20


def distinctness(candidates: Sequence[Candidate]) -> list[float]:
    """In standard deviations: by meaning where the model can read the memory, otherwise by its terms."""
    embeddings = [usable_embedding(candidate) for candidate in candidates]
    by_meaning = iter(_standardised(_likeness_of_meaning([e for e in embeddings if e is not None])))
    unread = [candidate.text for candidate, e in zip(candidates, embeddings, strict=True) if e is None]
    by_terms = iter(_standardised(_likeness_of_terms(unread)))
    return [next(by_terms if embedding is None else by_meaning) for embedding in embeddings]


def _likeness_of_meaning(embeddings: list[NDArray[np.float32]]) -> list[float]:
    """Each one's mean cosine with the others, by way of their sum, so that no pairs are compared."""
    total = sum(embeddings, np.float64(0))
    others = max(len(embeddings) - 1, 1)
    return [(float(np.dot(embedding, total)) - 1) / others / _SPREAD_BY_MEANING for embedding in embeddings]


def _likeness_of_terms(texts: list[str]) -> list[float]:
    """How common each one's terms are, on a log scale from 0 (its own) to 1 (in every text)."""
    found = [terms(text) for text in texts]
    holders = Counter(term for text_terms in found for term in text_terms)
    scale = math.log(max(len(texts), 2)) * _SPREAD_BY_TERMS
    return [math.fsum(math.log(holders[term]) for term in own) / max(len(own), 1) / scale for own in found]


def _standardised(likeness: list[float]) -> list[float]:
    usual = math.fsum(likeness) / max(len(likeness), 1)
    strength = len(likeness) / (len(likeness) + _FEW)
    # Rounded, so that the order in which floats were added cannot break a tie.
    return [round(strength * min(max(usual - value, -_LIMIT), _LIMIT), 4) for value in likeness]
