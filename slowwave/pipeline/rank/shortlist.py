"""Loading memories for ranking. A large workspace is drawn in the order of merit, so a night's cost is bounded."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from slowwave.model.candidate import Candidate
from slowwave.model.fact import Fact
from slowwave.model.protocols import Judge
from slowwave.model.state import Grounding
from slowwave.notes.judge.lessons import Lessons, Line
from slowwave.notes.judge.odds import judged, line_of
from slowwave.pipeline.rank.eligibility import Standing
from slowwave.store.connections import Row
from slowwave.store.lifecycle import tally_of
from slowwave.store.memories import vector_of
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import digest

SQL = queries_beside(__file__)

OPENERS_KEY = "openers"
"""Only beside an index: the memories that speak for the files to which it has never led."""

_BATCH_SIZE = 1000
_MOST_LESSONS = 500


def held_ids(store: Store) -> list[str]:
    """Promoted or pinned, and so on every shortlist."""
    return store.column(SQL["held"])


def by_merit(store: Store) -> Iterator[list[str]]:
    """The ids of the other active memories, best first, a batch at a time."""
    merit, id = math.inf, ""
    while rows := store.rows(SQL["by_merit"], merit=merit, id=id, size=_BATCH_SIZE):
        yield [row["memory_id"] for row in rows]
        merit, id = rows[-1]["merit"], rows[-1]["memory_id"]


def standings(session: Session, judge: Judge, ids: Sequence[str]) -> list[Standing]:
    """Of the sound, active memories among these, each as the judge and the owner's lessons see it."""
    jury = Jury(session.store, judge)
    return [jury.standing(row) for row in rows_of(session, ids)]


def rows_of(session: Session, ids: Sequence[str]) -> list[Row]:
    """All that the rules read about each of the sound, active memories among these."""
    since = session.now - timedelta(days=session.rule.half_life_days)
    rows = session.store.rows(SQL["standings"], ids=list(ids), deletions_since=since)
    marked = session.store.saved(OPENERS_KEY)
    openers = set(marked or ())
    for row in rows:
        # A search that found a line which an entry cites counts for the entry.
        row["recalls"] = max(row["recalls"], row["cited_recalls"])
        row["unique_queries"] = max(row["unique_queries"], row["cited_queries"])
        row["is_on_demand"] = marked is not None and bool(row["paths"]) and row["id"] not in openers
    return rows


class Jury:
    """The judge and the owner's lessons."""

    def __init__(self, store: Store, judge: Judge) -> None:
        taught = store.rows(SQL["lessons"], limit=_MOST_LESSONS)
        self._judge, self._lessons = judge, _lessons(taught)
        self.basis = digest(judge.version, repr(taught))
        """Changes whenever it could judge the same row otherwise."""

    def standing(self, row: Row) -> Standing:
        standing = unjudged(row)
        return replace(standing, candidate=judged(standing.candidate, self._judge, self._lessons))


def unjudged(row: Row) -> Standing:
    """Its only grounds are those of its note."""
    return Standing(
        _candidate(row),
        Grounding(row["grounding"]),
        tuple(row["paths"]),
        typed=row["origin"] == "hand",
        rejected=row["rejected"],
        expires_on=row["expires_on"],
        corrected_by=tuple(row["corrected_by"]),
        outranked=row["outranked"],
        voice=row["voice"],
        section=row["section"],
        held=row["held"],
        suspended=row["suspended"],
        is_on_demand=row["is_on_demand"],
    )


def _lessons(rows: list[Row]) -> Lessons:
    lines: dict[bool, list[Line]] = {True: [], False: []}
    for row in rows:
        lines[row["wanted"]].append(line_of(_as_candidate(row, row["text"], row["day"])))
    return Lessons(wanted=lines[True], unwanted=lines[False])


def _as_candidate(row: Row, text: str, day: date, **more: Any) -> Candidate:
    return Candidate(
        id=row["id"],
        fact=Fact.from_columns(text, row["subject"]),
        day=day,
        headings=tuple(row["headings"] or ()),
        embedding=vector_of(row["embedding"]),
        embedding_model=row["embedding_model"],
        **more,
    )


def _candidate(row: Row) -> Candidate:
    return _as_candidate(
        row,
        row["text"],
        row["last_note_day"] or row["day"],
        cues=tuple(row["cues"]),
        tally=tally_of(row),
        confidence=row["confidence"],
        written=row["origin"] != "note",
        promoted=row["promoted"],
        pinned=row["pinned"],
        approved=row["approved"],
        template_notes=row["template_notes"],
        grounds=row["grounds"] or {},
    )
