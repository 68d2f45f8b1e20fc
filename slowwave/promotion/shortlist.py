"""Loading memories for ranking. A large workspace is drawn in the order of merit, so a night's cost is bounded."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from slowwave.judge.lessons import Lessons, Line
from slowwave.model.candidate import Candidate
from slowwave.model.fact import Fact
from slowwave.model.protocols import Judge
from slowwave.model.state import Grounding
from slowwave.ranking.eligibility import Standing
from slowwave.ranking.odds import judged, line_of
from slowwave.store.connections import Row
from slowwave.store.ledger import Ledger
from slowwave.store.lifecycle import tally_of
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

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


def standings(ledger: Ledger, judge: Judge, ids: Sequence[str]) -> list[Standing]:
    """Of the sound, active memories among these, each as the judge and the owner's lessons see it."""
    lessons, precedents = _lessons(ledger.store, "lessons"), _lessons(ledger.store, "precedents")
    since = ledger.now - timedelta(days=ledger.rule.half_life_days)
    rows = ledger.store.rows(SQL["standings"], ids=list(ids), deletions_since=since)
    return [
        _standing(row, judged(_candidate(row), judge, lessons, precedents if row["after_editor"] else None))
        for row in rows
    ]


def _lessons(store: Store, query: str) -> Lessons:
    lines: dict[bool, list[Line]] = {True: [], False: []}
    for row in store.rows(SQL[query], limit=_MOST_LESSONS):
        lines[row["wanted"]].append(line_of(_as_written(row)))
    return Lessons(wanted=lines[True], unwanted=lines[False])


def _as_written(row: Row) -> Candidate:
    return Candidate(
        id=row["id"],
        fact=Fact.from_columns(row["text"], row["subject"]),
        day=row["day"],
        headings=tuple(row["headings"] or ()),
        embedding=_vector(row["embedding"]),
        embedding_model=row["embedding_model"],
    )


def _candidate(row: Row) -> Candidate:
    return replace(
        _as_written(row),
        fact=Fact.from_columns(row["wording"] or row["text"], row["subject"]),
        day=row["last_note_day"] or row["day"],
        cues=tuple(row["cues"]),
        tally=tally_of(row),
        confidence=row["confidence"],
        written=row["origin"] != "note",
        promoted=row["promoted"],
        pinned=row["pinned"],
        edit=row["edit"],
        approved=row["approved"],
        template_notes=row["template_notes"],
        grounds=row["grounds"] or {},
    )


def _standing(row: Row, candidate: Candidate) -> Standing:
    return Standing(
        candidate,
        Grounding(row["grounding"]),
        tuple(row["paths"]),
        typed=row["origin"] == "hand",
        rejected=row["rejected"],
        expires_on=row["expires_on"],
        corrected_by=tuple(row["corrected_by"]),
        outranked=row["outranked"],
        voice=row["voice"],
        merged_into=row["merged_into"] if row["edit"] == "merge" else None,
    )


def _vector(sent: bytes | None) -> NDArray[np.float32] | None:
    """pgvector's binary form: a header of four bytes, then big-endian floats."""
    return None if sent is None else np.frombuffer(sent, ">f4", offset=4).astype(np.float32)
