"""Adjusts a memory's score by its similarity to memories that the owner has kept or rejected."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from slowwave.notes.judge.weights import Vector
from slowwave.notes.markup import LABEL
from slowwave.text import normalise, terms

# How much similarity each signal adds. These are set by hand; `benchmarks.real_notes.lessons` measures the effect.
_SAME_LABEL = 0.35
_SAME_HEADING = 0.2
_TERMS_FROM, _TERMS_FULL = 0.2, 0.7
_COSINE_FROM, _COSINE_FULL = 0.6, 0.9
# These limits are in log-odds. Keeping a line says less about similar ones than rejecting it does.
_MOST_AGAINST = 5.0
_OVERRULED_BY = 2.0
_MOST_FOR = 1.5
_PULL_FOR_MOST = 1.5
_LESSONS_NAMED = 3


@dataclass(frozen=True, slots=True)
class Line:
    """The parts of a memory that are used to compare it with the owner's past decisions."""

    id: str
    body: str
    heading: str = ""
    embedding: Vector | None = field(default=None, compare=False)


class Lessons:
    def __init__(self, wanted: Sequence[Line] = (), unwanted: Sequence[Line] = ()) -> None:
        self._lines = [*wanted, *unwanted]
        self._signs = np.array([1.0] * len(wanted) + [-1.0] * len(unwanted))
        self._labels = np.array([_label(line.body) for line in self._lines])
        self._headings = np.array([normalise(line.heading) for line in self._lines])
        self._sizes = np.array([len(terms(line.body)) for line in self._lines])
        self._by_term: dict[str, list[int]] = defaultdict(list)
        for index, line in enumerate(self._lines):
            for term in terms(line.body):
                self._by_term[term].append(index)
        self._embedded = [index for index, line in enumerate(self._lines) if line.embedding is not None]
        self._embeddings = np.array([self._lines[index].embedding for index in self._embedded])

    def __len__(self) -> int:
        return len(self._lines)

    def about(self, line: Line, odds: float) -> tuple[float, tuple[str, ...]]:
        """Return the log-odds that the owner's decisions add to a line, and the ids of the most influential ones."""
        if not self._lines:
            return 0.0, ()
        pulls = self._signs * self._likeness(line) * [other.id != line.id for other in self._lines]
        pull = math.tanh(round(pulls.sum(), 4) / _PULL_FOR_MOST)
        strongest = np.argsort(-pulls * pull, kind="stable")[:_LESSONS_NAMED]
        lesson_ids = tuple(self._lines[index].id for index in strongest if pulls[index] * pull > 0)
        # However sure the judge is, enough rejections outweigh it.
        against = max(_MOST_AGAINST, odds + _OVERRULED_BY)
        return pull * (_MOST_FOR if pull > 0 else against), lesson_ids

    def _likeness(self, line: Line) -> Vector:
        """Return a line's similarity, from 0 to 1, to each line that the owner decided on."""
        own, shared = terms(line.body), np.zeros(len(self._lines))
        for index, count in Counter(index for term in own for index in self._by_term.get(term, ())).items():
            shared[index] = count
        likeness = _between(shared / np.maximum(len(own) + self._sizes - shared, 1), _TERMS_FROM, _TERMS_FULL)
        if line.embedding is not None and self._embedded:
            by_meaning = _between(self._embeddings @ line.embedding, _COSINE_FROM, _COSINE_FULL)
            likeness[self._embedded] = np.maximum(likeness[self._embedded], by_meaning)
        if label := _label(line.body):
            likeness += _SAME_LABEL * (self._labels == label)
        if heading := normalise(line.heading):
            likeness += _SAME_HEADING * (self._headings == heading)
        return np.minimum(likeness, 1)


def _label(body: str) -> str:
    return normalise(label[0]) if (label := LABEL.match(body)) else ""


def _between(values: np.ndarray, low: float, high: float) -> Vector:
    return np.asarray(np.interp(values, [low, high], [0, 1]), np.float32)
