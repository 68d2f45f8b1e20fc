"""Assesses each memory by itself. That is most of a ranking's work, so the results are cached for the next one."""

from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from slowwave.model.room import Room
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.rank.eligibility import CandidateRecord, age_limits, is_dated, objection, suggestion
from slowwave.pipeline.rank.score import TextSignals, text_signals
from slowwave.pipeline.rank.shortlist import TaughtJudge, unjudged
from slowwave.policy import Promotion
from slowwave.release import code_digest
from slowwave.results import Verdict
from slowwave.store.connections import Row
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import digest


class Assessment(NamedTuple):
    objection: Verdict | None
    suggestion: float | None
    signals: TextSignals
    cost: Room


Assessments = dict[str, Assessment]
"""The key is a hash of everything that went into the assessment, so a cached one is never out of date."""

_KEY = "appraisals"
_STORED = TypeAdapter(Assessments)


def kept_assessments(store: Store) -> Assessments:
    try:
        return _STORED.validate_json(store.saved(_KEY) or "{}")
    except ValidationError:  # Another release wrote them, so none of their keys would match anyway.
        return {}


def keep_assessments(store: Store, assessments: Assessments) -> None:
    """Store them as one string, so that PostgreSQL need not parse them."""
    store.save(_KEY, _STORED.dump_json(assessments, exclude_defaults=True).decode())


class Assessor:
    def __init__(
        self, session: Session, limits: Promotion, judge: TaughtJudge, document: Document, known: Assessments
    ) -> None:
        self._today, self._limits, self._judge = session.today, limits, judge
        self._document, self._known = document, known
        self._basis = digest(code_digest(), judge.basis, limits.model_dump_json(), document.newline)
        self.lasting: Assessments = {}
        """The assessments so far that do not depend on the day, and so can be cached."""

    def assess(self, row: Row, *, afresh: bool = False) -> tuple[CandidateRecord, Assessment]:
        """Assess one memory. If the cache has its assessment, the judge is asked only with `afresh`."""
        # An embedding follows from the text and the model.
        record = unjudged(row)
        inputs = {**row, "embedding": row["embedding"] is None}.values(), age_limits(record, self._today)
        key = digest(self._basis, repr(inputs))
        if not afresh and (known := self._known.get(key)):
            self.lasting[key] = known
            return record, known
        record = self._judge.record(row)
        candidate, verdict = record.candidate, objection(record, self._limits, self._today)
        cost = layout.cost_of(record.entry_text, self._document)
        chance = suggestion(candidate, verdict) if verdict else None
        assessment = Assessment(verdict, chance, text_signals(candidate), cost)
        if not is_dated(record, self._limits):
            self.lasting[key] = assessment
        return record, assessment
