"""Choosing the lines of a block with sections: the owner's, the editor's entries, and what is left of the judge's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from slowwave.model.candidate import Candidate
from slowwave.model.room import Room
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.published import written_sections
from slowwave.pipeline.promote.said import Said, sentences_of
from slowwave.pipeline.promote.selection import PassedOver, Selection, choose, over_budget
from slowwave.pipeline.rank import entries as rules
from slowwave.pipeline.rank.edited import as_contenders, is_owners
from slowwave.pipeline.rank.ranking import Ranking
from slowwave.policy import Policy
from slowwave.store import entries
from slowwave.store.session import Session

_NO_ROOM = Room(0, 0, 0)


def choose_in_sections(
    session: Session,
    policy: Policy,
    ranking: Ranking,
    document: Document,
    foreign: Sequence[str],
    typed: Mapping[str, str],
    candidates: Sequence[Candidate],
    already_said: Sequence[str],
) -> Selection:
    """Fill the room that the `typed` lines leave. The judge's lines get only what the editor's entries leave."""

    def cost(candidate: Candidate) -> Room:
        return ranking.costs[candidate.id]

    limits, placed = policy.promotion, written_sections(session.store)
    stored = entries.active(session, also=[candidate.id for candidate in candidates if is_owners(candidate)])
    lines = [candidate for candidate in candidates if candidate.id not in stored]
    # The owner may have moved any line under a heading, which then stays whichever entries do.
    sections = {placed.get(line.id, "") for line in lines} | {stored[id].section or placed.get(id, "") for id in typed}
    fixed = [*foreign, *map(layout.heading, sections - {""}), *(f"- {text}" for text in typed.values())]
    heading_cost = partial(_heading_cost, document, sections)
    pinned = {candidate.id for candidate in candidates if candidate.pinned}
    said, passed_over, contenders = Said(already_said), {}, []
    for contender in as_contenders(session, [c for c in candidates if c.id in stored], cost):
        if said.share(sentences_of(contender.text))[0] == 1:
            passed_over[contender.id] = PassedOver("already_said", 1, 1)
        else:
            # Under review every entry has been approved, so only a pin sets one apart.
            goes_first = (
                contender.id in pinned if policy.review and stored[contender.id].is_editors else contender.is_owners
            )
            contenders.append(replace(contender, is_owners=goes_first))
    owners = sum((each.cost for each in contenders if not stored[each.id].is_editors), _NO_ROOM)
    room = layout.room_for_sections(document, fixed, limits, beyond_cap=owners.chars)
    by_id = {contender.id: contender for contender in contenders}
    chosen = rules.choose(contenders, room, heading_cost)
    used = sum(
        (by_id[id].cost for id in chosen), sum(map(heading_cost, {by_id[id].section for id in chosen}), _NO_ROOM)
    )
    open_sections = {by_id[id].section for id in chosen}
    for each in contenders:
        if each.id not in chosen:
            needed = each.cost if each.section in open_sections else each.cost + heading_cost(each.section)
            passed_over[each.id] = over_budget(needed, room - used, chosen)
    rest = choose(
        lines,
        [ranking.scores[line.id] for line in lines],
        room=layout.budget(limits) - layout.size_of(document.text_with(fixed)) - used,
        already_said=[*already_said, *(by_id[id].text for id in chosen)],
        max_new=limits.max_per_run,
        cost=cost,
    )
    return Selection([*chosen, *rest.chosen], passed_over | rest.passed_over)


def _heading_cost(document: Document, paid: Collection[str], section: str) -> Room:
    return _NO_ROOM if not section or section in paid else layout.size_of(layout.heading(section) + document.newline)
