"""Chooses the entries from a ranking, given the room that the file has."""

from dataclasses import replace

from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.promote import hand_written
from slowwave.pipeline.promote.sections import choose_in_sections
from slowwave.pipeline.promote.selection import choose
from slowwave.pipeline.rank.ranking import Ranking
from slowwave.policy import Policy
from slowwave.results import Verdict
from slowwave.store.session import Session


def choose_entries(
    session: Session, policy: Policy, ranking: Ranking, document: Document, foreign: list[str]
) -> Ranking:
    """Return the ranking with its entries chosen, and with a verdict for each candidate that found no room."""
    records = ranking.records
    eligible = [record.candidate for id, record in records.items() if id in ranking.eligible]
    # What a person typed stays, like their text outside the block, whatever the budget says.
    typed = {c.id: c.text for c in eligible if c.pinned and c.promoted and records[c.id].typed}
    contenders = [candidate for candidate in eligible if candidate.id not in typed]
    hand_written.warn_of_contradictions(session, policy, document, records.values(), ranking.eligible)
    said = [*hand_written.said_by_hand(document), *typed.values()]
    if any(records[candidate.id].section for candidate in eligible):
        selection = choose_in_sections(session, policy, ranking, document, foreign, typed, contenders, said)
    else:
        fixed = [*foreign, *(f"- {text}" for text in typed.values())]
        selection = choose(
            contenders,
            [ranking.scores[candidate.id] for candidate in contenders],
            room=layout.room_for_entries(document, fixed, policy.promotion),
            already_said=said,
            max_new=policy.promotion.max_per_run,
            cost=lambda candidate: ranking.costs[candidate.id],
        )
    passed_over = {id: Verdict.model_validate(why, from_attributes=True) for id, why in selection.passed_over.items()}
    return replace(ranking, chosen=[*sorted(typed), *selection.chosen], verdicts=ranking.verdicts | passed_over)
