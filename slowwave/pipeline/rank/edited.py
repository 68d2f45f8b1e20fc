"""What an editor changes about a ranking: its entries have scores of their own, and the judge's lines give way."""

from collections.abc import Callable, Mapping, Sequence

from slowwave.model.candidate import Candidate
from slowwave.model.room import Room
from slowwave.pipeline.memory_file.published import written_sections
from slowwave.pipeline.rank import entries as ranking
from slowwave.pipeline.rank.eligibility import CandidateRecord
from slowwave.pipeline.rank.score import Score
from slowwave.results import Verdict
from slowwave.store import entries, readings
from slowwave.store.session import Session

_MOST_LINES_PER_ENTRY = 10
"""The judge's lines stay in the file while the editor has written fewer entries than one for this many of them."""


def left_to_editor(
    session: Session, records: Mapping[str, CandidateRecord], verdicts: Mapping[str, Verdict]
) -> dict[str, Verdict]:
    """Return a verdict for each of the judge's lines that the editor has read, or is about to read."""
    store, is_at_work = session.store, readings.editor_is_at_work(session)
    if not (read := readings.memories_read(store)) and not is_at_work:
        return {}
    written = [id for id, record in records.items() if record.section and id not in verdicts]
    lines = {id: s.candidate for id, s in records.items() if not (s.section or is_owners(s.candidate) or s.rejected)}
    leaving = {id for id in read & lines.keys() if lines[id].promoted and id not in verdicts}
    if len(leaving) > _MOST_LINES_PER_ENTRY * len(written):  # No answer may empty the file, not even an empty one.
        cited = (line for own in entries.citations(store, written).values() for line in own)
        read -= leaving - {id for line in cited for id in line.stated_ids}
        lines = {id: line for id, line in lines.items() if id in read or id not in leaving}
    found = {id: Verdict(rule="read_by_editor") for id in read & lines.keys()}
    for id, line in lines.items() if is_at_work else ():
        if records[id].conversations is not None:
            found[id] = Verdict(rule="left_to_editor")
        elif id not in read and id not in verdicts and not (line.promoted or line.written):
            found[id] = Verdict(rule="awaits_editor")
            session.left_for_later = True
    return found


def scores_of_entries(session: Session, records: Mapping[str, CandidateRecord]) -> dict[str, Score]:
    """Return the scores of the editor's entries, which take the place of those that the judge's rules give."""
    own = [record.candidate for record in records.values() if record.section]
    return (
        {each.id: ranking.score(each) for each in as_contenders(session, own, lambda candidate: Room(0, 0, 0))}
        if own
        else {}
    )


def as_contenders(
    session: Session, candidates: Sequence[Candidate], cost: Callable[[Candidate], Room]
) -> list[ranking.Contender]:
    """Return the candidates as the ranking takes them, oldest first."""
    stored, placed = (
        entries.active(session, also=[candidate.id for candidate in candidates]),
        written_sections(session.store),
    )
    latest = max((entry.last_used_on for entry in stored.values()), default=session.today)
    by_id = {candidate.id: candidate for candidate in candidates}
    return [
        ranking.Contender(
            id=id,
            section=entry.section or placed.get(id, ""),
            text=entry.text,
            cost=cost(by_id[id]),
            kind=entry.kind,
            importance=entry.importance,
            days_cited=entry.days_cited,
            recall_days=entry.recall_days,
            idle_days=(latest - entry.last_used_on).days,
            is_owners=is_owners(by_id[id]),
            is_left_out=entry.is_left_out,
            in_file=entry.promoted,
        )
        for id, entry in stored.items()
        if id in by_id
    ]


def is_owners(candidate: Candidate) -> bool:
    return candidate.pinned or candidate.approved
