"""Loads memories for ranking. The most promising come first, so that a large workspace need not be read whole."""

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
from slowwave.pipeline.rank.eligibility import CandidateRecord
from slowwave.settings import DEFAULT_MODEL
from slowwave.store.connections import Row
from slowwave.store.lifecycle import tally_of
from slowwave.store.memories import vector_of
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import digest

SQL = queries_beside(__file__)

OPENERS_KEY = "openers"
"""Where a workspace with an index saves the ids of the memories that sum up topic files which the index omits."""

_BATCH_SIZE = 1000
_MOST_LESSONS = 500


def always_ranked(store: Store) -> list[str]:
    """Return the ids that are on every shortlist: promoted and pinned memories, and the editor's entries."""
    return store.column(SQL["always_ranked"])


def by_merit(store: Store) -> Iterator[list[str]]:
    """Yield the ids of the active memories that are neither promoted nor pinned, best first, in batches."""
    merit, id = math.inf, ""
    while rows := store.rows(SQL["by_merit"], merit=merit, id=id, size=_BATCH_SIZE):
        yield [row["memory_id"] for row in rows]
        merit, id = rows[-1]["merit"], rows[-1]["memory_id"]


def records(session: Session, judge: Judge, ids: Sequence[str]) -> list[CandidateRecord]:
    """Return a judged record for each of these memories, skipping those that are inactive or faulty."""
    taught = TaughtJudge(session.store, judge)
    return [taught.record(row) for row in rows_of(session, ids)]


def rows_of(session: Session, ids: Sequence[str], *, aged: bool = False) -> list[Row]:
    """Return the stored data that ranking needs for these memories, skipping those that are inactive or faulty.

    With `aged`, those that were archived only for their age count as active.
    """
    since = session.now - timedelta(days=session.rule.half_life_days)
    rows = session.store.rows(SQL["records"], ids=list(ids), deletions_since=since, aged=aged)
    marked = session.store.saved(OPENERS_KEY)
    openers = set(marked or ())
    for row in rows:
        # A search that found a line which an entry cites counts for the entry.
        row["recalls"] = max(row["recalls"], row["cited_recalls"])
        row["unique_queries"] = max(row["unique_queries"], row["cited_queries"])
        row["is_on_demand"] = marked is not None and bool(row["paths"]) and row["id"] not in openers
    return rows


class TaughtJudge:
    """The judge, adjusted by the lessons that were drawn from the owner's decisions."""

    def __init__(self, store: Store, judge: Judge) -> None:
        taught = store.rows(SQL["lessons"], limit=_MOST_LESSONS)
        self._judge, self._lessons = judge, _lessons(taught)
        self.basis = digest(judge.version, repr(taught))
        """A hash that changes whenever the same row could get another judgement."""

    def record(self, row: Row) -> CandidateRecord:
        record = unjudged(row)
        return replace(record, candidate=judged(record.candidate, self._judge, self._lessons))


def unjudged(row: Row) -> CandidateRecord:
    """Build a row's record without asking the judge. It has only the grounds that were stored with its note."""
    uses = (row[column] for column in ("last_recalled_at", "last_helpful_at", "restored_at"))
    return CandidateRecord(
        _candidate(row),
        Grounding(row["grounding"]),
        tuple(row["paths"]),
        typed=row["origin"] == "hand",
        is_turn=row["origin"] == "turn",
        conversations=row["conversations"],
        rejected=row["rejected"],
        expires_on=row["expires_on"],
        corrected_by=tuple(row["corrected_by"]),
        outranked=row["outranked"],
        voice=row["voice"],
        section=row["section"],
        held=row["held"],
        suspended=row["suspended"],
        is_on_demand=row["is_on_demand"],
        used_on=max([row["last_note_day"] or row["day"], *(time.date() for time in uses if time)]),
        stored_on=row["created_at"].date(),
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
        embedding_model=DEFAULT_MODEL if row["is_english"] else row["embedding_model"],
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
        written=row["origin"] not in ("note", "said"),
        promoted=row["promoted"],
        pinned=row["pinned"],
        approved=row["approved"],
        template_notes=row["template_notes"],
        grounds=row["grounds"] or {},
    )
