"""Combines word search, vector search and each memory's neighbours into one ranking.

A score runs from 0 to 1. It is not scaled by the best result, so it means the same for every query. Scores are averaged
instead of ranks, because they show how far ahead an exact identifier is, and whether a result was a good match or only
the best of a bad lot. `benchmarks.search` measures the weights below.
"""

import math
from collections.abc import Mapping, Sequence

import regex

from slowwave.agent.search.scope import Scope
from slowwave.agent.search.terms import ByWording
from slowwave.agent.search.vectors import ByMeaning
from slowwave.store.queries import queries_beside
from slowwave.text import words

SQL = queries_beside(__file__)

_MIN_CANDIDATES = 20
# A text of this many characters scores half as much by its words as a very short one with the same terms.
_HALVING_LENGTH = 4000
# How much a query's term counts if it is only in a neighbour, by that neighbour's offset.
_NEIGHBOURS_TERM = {-1: 0.6, 1: 0.5, -2: 0.4, 2: 0.4}
# A memory rises by this part of the way to a better match beside it, or to one that it answers or continues.
_TOWARDS_NEIGHBOUR, _TOWARDS_ANSWERED = 0.3, 0.6
# Neighbours may be about different things, so they can at most double a score.
_MOST_FROM_NEIGHBOURS = 2
_OF_A_QUESTION = 0.9
_OF_ANOTHER_SUBJECT = 0.87

_ASKS = regex.compile(r"[?？]")
_CONTINUES = regex.compile(r"(?i)(?:he|she|it|they|his|her|its|their|this|that|these|those)\b")
_SUBJECT = regex.compile(r"([^:：]{1,40})(?:: |：)")


def fuse(scope: Scope, query: str, wording: ByWording, meanings: Sequence[ByMeaning], limit: int) -> dict[str, float]:
    """Return the ids and scores of the memories that match, best first. They may be more than `limit`, or none."""
    count = max(limit, _MIN_CANDIDATES)
    proposed = {*wording.best(count), *(id for meaning in meanings for id in meaning.best(count))}
    if not proposed:
        return {}
    (found,) = scope.rows(SQL["surroundings"], ids=list(proposed), terms=list(wording.shares))
    similarities = {id: value for meaning in meanings for id, value in meaning.similarities(found["texts"]).items()}
    candidates = _Candidates(list(wording.shares.values()), similarities, _noise(scope.size), **found)
    scores = _by_subject(query, candidates.scores(), found["texts"])
    return {id: scores[id] for id in sorted(scores, key=lambda id: (-scores[id], id))}


def _noise(size: int) -> float:
    """Return the similarity that unrelated text reaches by chance, which grows with the number of memories."""
    return 0.12 + 0.013 * math.log(size or 1)


class _Candidates:
    def __init__(
        self,
        shares: Sequence[float],
        similarities: Mapping[str, float],
        noise: float,
        runs: Sequence[tuple[str, list[str], list[str]]],
        terms: Mapping[str, Sequence[int]],
        texts: Mapping[str, str],
    ) -> None:
        self._shares, self._similarities, self._noise = shares, similarities, noise
        self._terms, self._texts = terms, texts
        self._around: dict[str, dict[int, str]] = {id: {} for id in texts}
        for id, before, after in runs:
            run = dict(enumerate([*reversed(before), id, *after], -len(before)))
            self._around[id] = run
            if after and after[0] in texts:
                self._around[after[0]] |= {offset - 1: other for offset, other in run.items()}
        self._alone = {id: self._score(id, dict.fromkeys(terms[id], 1)) for id in texts}

    def scores(self) -> dict[str, float]:
        """Score the memories that match the query themselves, or that answer or continue one that does."""
        in_context = {id: self._score(id, self._terms_around(id)) for id in self._texts}
        scores = {}
        for id, text in self._texts.items():
            previous, following = self._around[id].get(-1, ""), self._around[id].get(1, "")
            leans = self._matches(previous) and (_ASKS.search(self._texts[previous]) or _CONTINUES.match(text))
            if leans or self._matches(id):
                beside = max(in_context.get(previous, 0), in_context.get(following, 0))
                score = min(
                    _raised(in_context[id], beside, _TOWARDS_NEIGHBOUR), _MOST_FROM_NEIGHBOURS * self._alone[id]
                )
                score = _raised(score, self._alone[previous], _TOWARDS_ANSWERED) if leans else score
                scores[id] = score * (_OF_A_QUESTION if _ASKS.match(text[-1:]) else 1)
        return scores

    def _matches(self, id: str) -> bool:
        return id in self._texts and (bool(self._terms[id]) or self._similarities.get(id, 0) >= self._noise)

    def _terms_around(self, id: str) -> dict[int, float]:
        """Return how much each of the query's terms counts for a memory, from its own text or a neighbour's."""
        counts = dict.fromkeys(self._terms[id], 1.0)
        for offset, count in _NEIGHBOURS_TERM.items():
            for term in self._terms.get(self._around[id].get(offset, ""), ()):
                counts.setdefault(term, count)
        return counts

    def _score(self, id: str, terms: Mapping[int, float]) -> float:
        """Return the mean of the scores by words and by meaning. A memory with no vector competes on its words."""
        by_words = sum(self._shares[term] * count for term, count in terms.items())
        by_words /= 1 + len(self._texts[id]) / _HALVING_LENGTH
        return (by_words + self._similarities.get(id, by_words)) / 2


def _raised(score: float, towards: float, part: float) -> float:
    return score + part * max(towards - score, 0)


def _by_subject(query: str, scores: dict[str, float], texts: Mapping[str, str]) -> dict[str, float]:
    """If the query names the subject or speaker that some texts start with, lower those that start with another."""
    subjects = {id: found[1] for id in scores if (found := _SUBJECT.match(texts[id]))}
    asked = set(words(query))
    named = {subject for subject in set(subjects.values()) if asked.issuperset(words(subject))}
    others = {id for id, subject in subjects.items() if named and subject not in named}
    return {id: score * (_OF_ANOTHER_SUBJECT if id in others else 1) for id, score in scores.items()}
