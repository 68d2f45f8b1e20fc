"""Loading memories for ranking. A large workspace is drawn in the order of merit, so a night's cost is bounded."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from slowwave.ranking.candidate import Candidate
from slowwave.ranking.eligibility import Standing
from slowwave.retention.lifecycle import tally_of
from slowwave.retention.state import Grounding
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

_BATCH_SIZE = 1000


def held_ids(store: Store) -> list[str]:
    """Promoted or pinned, and so on every shortlist."""
    return store.column(SQL["held"])


def by_merit(store: Store) -> Iterator[list[str]]:
    """The ids of the other active memories, best first, a batch at a time."""
    merit, id = math.inf, ""
    while rows := store.rows(SQL["by_merit"], merit=merit, id=id, size=_BATCH_SIZE):
        yield [row["memory_id"] for row in rows]
        merit, id = rows[-1]["merit"], rows[-1]["memory_id"]


def standings(store: Store, ids: Sequence[str]) -> list[Standing]:
    """Of the sound, active memories among these."""
    return [_standing(row) for row in store.rows(SQL["standings"], ids=list(ids))]


def _standing(row: Row) -> Standing:
    candidate = Candidate(
        id=row["id"],
        text=row["text"],
        day=row["last_note_day"] or row["day"],
        cues=tuple(row["cues"]),
        tally=tally_of(row),
        confidence=row["confidence"],
        written=row["origin"] != "note",
        promoted=row["promoted"],
        pinned=row["pinned"],
        template_notes=row["template_notes"],
        embedding=_vector(row["embedding"]),
        embedding_model=row["embedding_model"],
    )
    return Standing(
        candidate,
        Grounding(row["grounding"]),
        tuple(row["paths"]),
        typed=row["origin"] == "hand",
        rejected=row["rejected"],
        expires_on=row["expires_on"],
        corrected_by=tuple(row["corrected_by"]),
    )


def _vector(sent: bytes | None) -> NDArray[np.float32] | None:
    """pgvector's binary form: a header of four bytes, then big-endian floats."""
    return None if sent is None else np.frombuffer(sent, ">f4", offset=4).astype(np.float32)
