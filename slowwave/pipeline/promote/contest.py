"""From the store and the file to the set of memories that earn their room."""

from collections.abc import Set
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from slowwave.model.protocols import Judge
from slowwave.model.state import Grounding
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.published import kept_rooms
from slowwave.pipeline.promote import hand_written
from slowwave.pipeline.promote.selection import PassedOver, choose
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.assessments import Appraisal, Appraisals, Appraiser
from slowwave.pipeline.rank.eligibility import Standing
from slowwave.pipeline.rank.score import Score, score
from slowwave.pipeline.repair.losses import losses_are_suspect
from slowwave.policy import Policy
from slowwave.results import Verdict
from slowwave.store.session import Session

SHORTLIST_SIZE = 2000
_MOST_EXAMINED = 10 * SHORTLIST_SIZE


@dataclass(frozen=True, slots=True)
class Ranking:
    standings: dict[str, Standing]
    """Of the shortlist. Those whose appraisals were known have not been judged."""
    scores: dict[str, Score]
    eligible: set[str]
    chosen: list[str]
    verdicts: dict[str, Verdict]
    """For each of the shortlist that was not chosen."""
    suggestions: dict[str, float | None]
    lasting: Appraisals
    """For the next ranking to know."""


def rank(
    session: Session,
    policy: Policy,
    notebook: Notebook,
    judge: Judge,
    document: Document,
    foreign: list[str],
    edited: Set[str] = frozenset(),
    known: Appraisals | None = None,
) -> Ranking:
    """The newcomers of notes that were `edited` after ingest read them wait for the next run."""
    limits = policy.promotion
    appraiser = Appraiser(session, limits, shortlist.Jury(session.store, judge), document, known or {})
    standings, appraisals, verdicts = _draw_shortlist(session, notebook, appraiser, edited)
    candidates = [standing.candidate for standing in standings.values()]
    scores = dict(zip(standings, score(candidates, of_texts=[appraisals[id].signals for id in standings]), strict=True))
    eligible = standings.keys() - verdicts.keys()
    suggestions = {id: each.suggestion for id, each in appraisals.items() if each.objection == verdicts.get(id)}
    # What a person typed stays, like their text outside the block, whatever the budget says.
    typed = [c for c in candidates if c.id in eligible and c.pinned and c.promoted and standings[c.id].typed]
    typed_ids = {candidate.id for candidate in typed}
    contenders = [c for c in candidates if c.id in eligible and c.id not in typed_ids]
    hand_written.warn_of_contradictions(session, policy, document, standings.values(), eligible)
    selection = choose(
        contenders,
        [scores[candidate.id] for candidate in contenders],
        room=layout.room_for_entries(document, [*foreign, *(f"- {c.text}" for c in typed)], limits),
        already_said=[*hand_written.said_by_hand(document), *(c.text for c in typed)],
        max_new=limits.max_per_run,
        cost=lambda candidate: appraisals[candidate.id].cost,
    )
    verdicts |= {id: _as_verdict(passed) for id, passed in selection.passed_over.items()}
    chosen = [*sorted(typed_ids), *selection.chosen]
    return Ranking(standings, scores, eligible, chosen, verdicts, suggestions, appraiser.lasting)


def _draw_shortlist(
    session: Session, notebook: Notebook, appraiser: Appraiser, edited: Set[str]
) -> tuple[dict[str, Standing], dict[str, Appraisal], dict[str, Verdict]]:
    store, suspect, kept = session.store, losses_are_suspect(session, notebook), kept_rooms(session)
    standings: dict[str, Standing] = {}
    appraisals: dict[str, Appraisal] = {}
    verdicts: dict[str, Verdict] = {}
    for ids in chain([shortlist.held_ids(store)], shortlist.by_merit(store)):
        for row in shortlist.rows_of(session, ids):
            id = row["id"]
            if row["promoted"] and suspect:
                row["grounding"] = Grounding.LIVE
            if row["promoted"] and id in kept:  # its demotion was undone
                row["pinned"] = True
            standings[id], appraisals[id] = appraiser.appraise(row)
            if verdict := _unverified(standings[id], edited, notebook.unread) or appraisals[id].objection:
                verdicts[id] = verdict
        if len(standings) - len(verdicts) >= SHORTLIST_SIZE or len(standings) >= _MOST_EXAMINED:
            break
    return dict(sorted(standings.items(), key=lambda item: item[1].candidate.text)), appraisals, verdicts


def _as_verdict(passed: PassedOver) -> Verdict:
    return Verdict.model_validate(passed, from_attributes=True)


def _unverified(standing: Standing, edited: Set[str], unread: Set[str]) -> Verdict | None:
    """A newcomer must be seen in its live note."""
    if standing.candidate.promoted or not standing.paths:
        return None
    if edited >= set(standing.paths):
        return Verdict(rule="note_edited", observed=standing.paths[0])
    lost = (any(Path(path).is_relative_to(other) for other in unread) for path in standing.paths)
    return Verdict(rule="note_unreadable", observed=standing.paths[0]) if all(lost) else None
