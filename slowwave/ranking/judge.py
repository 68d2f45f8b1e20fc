"""How likely a memory is to be worth an entry: what the judge made of its line, and what has been learnt since."""

import math
from collections.abc import Mapping
from dataclasses import replace

from slowwave.judge import fitted
from slowwave.judge.fitted import judge_text
from slowwave.judge.lessons import Lessons, Line
from slowwave.judge.weights import Vector, Weights
from slowwave.language.punctuation import is_sentence
from slowwave.model.candidate import Candidate
from slowwave.settings import DEFAULT_MODEL
from slowwave.text import is_latin

SUGGESTED_FROM = 0.3
"""Below this probability a line is passing, and no number of recalls redeems it."""

_FIRST_RECALL = 1.2
_MOST_RECALLS = 6
_BEYOND_LESSONS = 0.05


def judged(candidate: Candidate, weights: Weights, lessons: Lessons | None = None) -> Candidate:
    """With all of its grounds. It brings those of its note, if it has any."""
    tally = candidate.tally
    recurs = fitted.recurrence(candidate.template_notes, tally.sightings, is_sentence=is_sentence(candidate.text))
    grounds = {
        **(candidate.grounds or judge_text(candidate.text, candidate.cues, weights)),
        "meaning": fitted.meaning(readable_embedding(candidate), weights),
        "recurrence": float(weights.recurrence @ recurs),
    }
    teachers: tuple[str, ...] = ()
    # An entry that the owner saw and left standing is not theirs to lose by likeness.
    if lessons and not candidate.promoted and probability(grounds) >= _BEYOND_LESSONS:
        grounds["lessons"], teachers = lessons.about(line_of(candidate), math.fsum(grounds.values()))
    if probability(grounds) >= SUGGESTED_FROM:
        # A search returns a whole chunk, so only this line's share counts, and one query asked again does not.
        asked = min(tally.credit, max(tally.unique_queries, tally.recall_days), _MOST_RECALLS)
        grounds["recalls"] = _FIRST_RECALL * math.sqrt(asked)
    return replace(candidate, grounds={name: round(odds, 3) for name, odds in grounds.items()}, teachers=teachers)


def durability(candidate: Candidate) -> float:
    """From 0 to 1, of a candidate that has been judged."""
    return probability(candidate.grounds)


def probability(grounds: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-max(math.fsum(grounds.values()), -30.0)))


def line_of(candidate: Candidate) -> Line:
    return Line(candidate.id, candidate.fact.body, "".join(candidate.headings[:1]), readable_embedding(candidate))


def readable_embedding(candidate: Candidate) -> Vector | None:
    """The embedding, if it comes from the default model and that model knows the script."""
    if candidate.embedding_model == DEFAULT_MODEL and is_latin(candidate.text):
        return candidate.embedding
    return None
