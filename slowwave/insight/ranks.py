"""The whole ranking, for people to read."""

from slowwave.dream import Dream
from slowwave.memory_file.edits import absorb_edits
from slowwave.promotion import shortlist
from slowwave.promotion.contest import SHORTLIST_SIZE, rank
from slowwave.ranking.score import score
from slowwave.results import RankedMemory, Verdict
from slowwave.store import catalogue


def ranked_memories(dream: Dream) -> list[RankedMemory]:
    """Every active memory: the eligible ones first, best first. It takes in hand edits, so give it a dry copy."""
    ledger, store, document = dream.ledger, dream.store, dream.file.read()
    ranking = rank(ledger, dream.policy, dream.notebook, dream.judge, document, absorb_edits(ledger, document))
    scores, verdicts, chosen = dict(ranking.scores), dict(ranking.verdicts), set(ranking.chosen)
    for ids in shortlist.by_merit(store):
        rest = [s.candidate for s in shortlist.standings(ledger, dream.judge, [id for id in ids if id not in scores])]
        for candidate, its_score in zip(rest, score(rest) if rest else [], strict=True):
            scores[candidate.id] = its_score
            verdicts[candidate.id] = Verdict(rule="shortlist", threshold=SHORTLIST_SIZE)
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
        for memory in catalogue.describe(store, order)
    ]
