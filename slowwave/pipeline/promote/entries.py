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
from slowwave.store.decisions import owners_lines
from slowwave.store.session import Session


def choose_entries(
    session: Session, policy: Policy, ranking: Ranking, document: Document, foreign: list[str]
) -> Ranking:
    """Return the ranking with its entries chosen, and with a verdict for each candidate that found no room."""
    records = ranking.records
    on_demand = {id for id, verdict in ranking.verdicts.items() if verdict.rule == "on_demand"}
    hand_written.warn_of_contradictions(session, policy, document, records.values(), ranking.eligible | on_demand)
    # Under review every entry has been approved, and none leaves unasked, so only a pin sets one apart.
    owners = owners_lines(session.store, kept_too=not policy.review) & ranking.eligible
    standing = {id for id in owners if records[id].candidate.promoted}
    typed = {id for id in standing if records[id].typed and records[id].candidate.pinned}
    result = _choose_around(typed, owners, session, policy, ranking, document, foreign)
    if crowded_out := _without_room(result, standing):
        # The owner's lines stay, like their text outside the block, whatever the budget says.
        staying = typed | crowded_out | standing.intersection(result.chosen)
        result = _choose_around(staying, owners, session, policy, ranking, document, foreign)
    return replace(result, suggestions=result.suggestions | dict.fromkeys(_without_room(result, owners), 1.0))


def _without_room(ranking: Ranking, ids: set[str]) -> set[str]:
    return {id for id in ids & ranking.verdicts.keys() if ranking.verdicts[id].rule == "budget"}


def _choose_around(
    staying: set[str],
    owners: set[str],
    session: Session,
    policy: Policy,
    ranking: Ranking,
    document: Document,
    foreign: list[str],
) -> Ranking:
    """Fill the room that the `staying` lines leave, with the `owners` other lines first."""
    records = ranking.records
    eligible = [record.candidate for id, record in records.items() if id in ranking.eligible]
    typed = {c.id: records[c.id].entry_text for c in eligible if c.id in staying}
    contenders = [replace(c, pinned=True) if c.id in owners else c for c in eligible if c.id not in staying]
    said = [*hand_written.said_by_hand(document), *typed.values()]
    if any(records[candidate.id].section for candidate in eligible):
        selection = choose_in_sections(session, policy, ranking, document, foreign, typed, contenders, said)
    else:
        fixed = [*foreign, *(f"- {text}" for text in typed.values())]
        owners_chars = sum(ranking.costs[candidate.id].chars for candidate in contenders if candidate.pinned)
        selection = choose(
            contenders,
            [ranking.scores[candidate.id] for candidate in contenders],
            room=layout.room_for_entries(document, fixed, policy.promotion, beyond_cap=owners_chars),
            already_said=said,
            max_new=policy.promotion.max_per_run,
            cost=lambda candidate: ranking.costs[candidate.id],
        )
    passed_over = {id: Verdict.model_validate(why, from_attributes=True) for id, why in selection.passed_over.items()}
    return replace(ranking, chosen=[*sorted(typed), *selection.chosen], verdicts=ranking.verdicts | passed_over)
