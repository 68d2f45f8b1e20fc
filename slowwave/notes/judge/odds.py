"""How likely a memory is to be worth an entry: what the judge made of its line, and what has been learnt since."""

import math
from collections.abc import Mapping
from dataclasses import replace

from slowwave.model.candidate import Candidate
from slowwave.model.protocols import Judge
from slowwave.notes.judge.fitted import judge_text, usable_embedding
from slowwave.notes.judge.lessons import Lessons, Line

SUGGESTED_FROM = 0.3
"""Below this probability a line is passing, and no number of recalls redeems it."""

ASKED_FROM = 0.05
"""Below this probability a line is plainly junk."""
_KEPT_BY_EDITOR = 3.0  # In log-odds, a probability of 0.95.
_FIRST_RECALL = 1.2
_MOST_RECALLS = 6
_BEYOND_LESSONS = 0.05


def judged(candidate: Candidate, judge: Judge, lessons: Lessons | None = None) -> Candidate:
    """Return the candidate with all of its grounds. It brings those of its note, if it has any."""
    tally = candidate.tally
    grounds = {**(candidate.grounds or judge_text(judge, candidate.text, candidate.cues)), **judge.hindsight(candidate)}
    if candidate.earlier_verdict == "keep":
        grounds["editor"] = max(_KEPT_BY_EDITOR - math.fsum(grounds.values()), 0.0)
    teachers: tuple[str, ...] = ()
    if lessons is not None and probability(grounds) >= _BEYOND_LESSONS:
        pull, similar = lessons.about(line_of(candidate), math.fsum(grounds.values()))
        # Lessons never count against an entry that the owner left standing. Those in its favour go on counting, or it
        # would leave the file the night after they brought it in.
        if pull > 0 or not candidate.promoted:
            grounds["lessons"], teachers = pull, similar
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
    return Line(candidate.id, candidate.fact.body, "".join(candidate.headings[:1]), usable_embedding(candidate))
