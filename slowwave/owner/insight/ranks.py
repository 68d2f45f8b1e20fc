"""Builds the full ranking of a workspace's memories, for people to read."""

from collections.abc import Iterable

from slowwave.dream import Dream
from slowwave.pipeline.memory_file.edits import absorb_edits
from slowwave.pipeline.memory_file.stamps import BLANK
from slowwave.pipeline.promote.entries import choose_entries
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.assessments import kept_assessments
from slowwave.pipeline.rank.eligibility import CandidateRecord
from slowwave.pipeline.rank.ranking import SHORTLIST_SIZE, Ranking, rank
from slowwave.pipeline.rank.score import Score, score
from slowwave.results import RankedMemory, Verdict
from slowwave.store import catalogue

BEYOND_SHORTLIST = Verdict(rule="shortlist", threshold=SHORTLIST_SIZE)


def ranking_of(dream: Dream, *, judging: str | None = None) -> Ranking:
    """Rank the memories as a dream would. Hand edits are applied first only on a dry run's copy.

    The last dream's assessments are reused, except that of the memory `judging`, whose record has the judge's reasons.
    """
    document = dream.file.read()
    foreign = absorb_edits(dream.session, document) if dream.store.dry else [*dream.file.block(document).foreign, BLANK]
    known = kept_assessments(dream.store)
    ranking = rank(dream.session, dream.policy, dream.notebook, dream.judge, document, known=known, judging=judging)
    return choose_entries(dream.session, dream.policy, ranking, document, foreign)


def score_the_rest(dream: Dream, ranking: Ranking, batch: Iterable[str]) -> dict[str, tuple[CandidateRecord, Score]]:
    """Score the memories in a batch that missed the shortlist, comparing them only with each other."""
    rest = shortlist.records(dream.session, dream.judge, [id for id in batch if id not in ranking.scores])
    scores = score([record.candidate for record in rest]) if rest else []
    return {pair[0].candidate.id: pair for pair in zip(rest, scores, strict=True)}


def ranked_memories(dream: Dream) -> list[RankedMemory]:
    """Return every active memory with its score, the eligible ones first, best first."""
    ranking = ranking_of(dream)
    scores, verdicts, chosen = dict(ranking.scores), dict(ranking.verdicts), set(ranking.chosen)
    for batch in shortlist.by_merit(dream.store):
        for id, (_, its_score) in score_the_rest(dream, ranking, batch).items():
            scores[id], verdicts[id] = its_score, BEYOND_SHORTLIST
    order = sorted(scores, key=lambda id: (id not in ranking.eligible, -scores[id].total))
    return [
        RankedMemory(
            **dict(memory),
            score=scores[memory.id].total,
            parts=scores[memory.id].parts,
            eligible=memory.id in ranking.eligible,
            chosen=memory.id in chosen,
            verdict=verdicts.get(memory.id),
        )
        for memory in catalogue.describe(dream.store, order)
    ]
