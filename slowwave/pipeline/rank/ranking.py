"""Draws the shortlist of candidates from the store, and scores it."""

from collections.abc import Set
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from slowwave.model.protocols import Judge
from slowwave.model.room import Room
from slowwave.model.state import Grounding
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.assessments import Assessment, Assessments, Assessor
from slowwave.pipeline.rank.edited import left_to_editor, scores_of_entries
from slowwave.pipeline.rank.eligibility import CandidateRecord
from slowwave.pipeline.rank.score import Score, score
from slowwave.pipeline.repair.losses import losses_are_suspect
from slowwave.policy import Policy
from slowwave.results import Verdict
from slowwave.store.decisions import kept_rooms
from slowwave.store.session import Session

SHORTLIST_SIZE = 2000
_MOST_EXAMINED = 10 * SHORTLIST_SIZE


@dataclass(frozen=True, slots=True)
class Ranking:
    """The shortlisted memories with their scores, sizes and verdicts, each by memory id."""

    records: dict[str, CandidateRecord]
    """A memory whose assessment was cached has not been judged again, so it lacks the judge's latest reasons."""
    scores: dict[str, Score]
    costs: dict[str, Room]
    eligible: set[str]
    verdicts: dict[str, Verdict]
    """Why each of the others stays out of the file."""
    suggestions: dict[str, float | None]
    lasting: Assessments
    """The assessments that the next ranking can reuse."""
    chosen: list[str] = field(default_factory=list)
    """The entries. It is empty until `choose_entries` has fitted them into the file."""


def rank(
    session: Session,
    policy: Policy,
    notebook: Notebook,
    judge: Judge,
    document: Document,
    edited: Set[str] = frozenset(),
    known: Assessments | None = None,
    judging: str | None = None,
) -> Ranking:
    """Score the shortlist. New memories from notes that were `edited` after ingest read them wait for the next run."""
    assessor = Assessor(session, policy.promotion, shortlist.TaughtJudge(session.store, judge), document, known or {})
    records, assessments, verdicts = _draw_shortlist(session, notebook, assessor, edited, judging)
    candidates = [record.candidate for record in records.values()]
    scores = score(candidates, of_texts=[assessments[id].signals for id in records])
    verdicts |= left_to_editor(session, records, verdicts)
    return Ranking(
        records,
        dict(zip(records, scores, strict=True)) | scores_of_entries(session, records),
        costs={id: each.cost for id, each in assessments.items()},
        eligible=records.keys() - verdicts.keys(),
        verdicts=verdicts,
        suggestions={id: each.suggestion for id, each in assessments.items() if each.objection == verdicts.get(id)},
        lasting=assessor.lasting,
    )


def _draw_shortlist(
    session: Session, notebook: Notebook, assessor: Assessor, edited: Set[str], judging: str | None
) -> tuple[dict[str, CandidateRecord], dict[str, Assessment], dict[str, Verdict]]:
    store, suspect, kept = session.store, losses_are_suspect(session, notebook), kept_rooms(session)
    records: dict[str, CandidateRecord] = {}
    assessments: dict[str, Assessment] = {}
    verdicts: dict[str, Verdict] = {}
    for ids in chain([shortlist.always_ranked(store)], shortlist.by_merit(store)):
        for row in shortlist.rows_of(session, ids):
            id = row["id"]
            if row["promoted"] and suspect:
                row["grounding"] = Grounding.LIVE
            if row["promoted"] and id in kept:  # its demotion was undone
                row["pinned"] = True
            records[id], assessments[id] = assessor.assess(row, afresh=id == judging)
            if verdict := _unverified(records[id], edited, notebook.unread) or assessments[id].objection:
                verdicts[id] = verdict
        if len(records) - len(verdicts) >= SHORTLIST_SIZE or len(records) >= _MOST_EXAMINED:
            break
    return dict(sorted(records.items(), key=lambda item: item[1].candidate.text)), assessments, verdicts


def _unverified(record: CandidateRecord, edited: Set[str], unread: Set[str]) -> Verdict | None:
    """Keep a new memory out if its note has changed or cannot be read, since the line may be gone."""
    if record.candidate.promoted or not record.paths:
        return None
    if edited >= set(record.paths):
        return Verdict(rule="note_edited", observed=record.paths[0])
    lost = (any(Path(path).is_relative_to(other) for other in unread) for path in record.paths)
    return Verdict(rule="note_unreadable", observed=record.paths[0]) if all(lost) else None
