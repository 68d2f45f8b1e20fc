"""What the rules make of each memory by itself. That is most of a ranking's work, so it is kept for the next one."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from slowwave.model.room import Room
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.rank.eligibility import Standing, is_dated, objection, suggestion
from slowwave.pipeline.rank.score import TextSignals, text_signals
from slowwave.pipeline.rank.shortlist import Jury, unjudged
from slowwave.policy import Promotion
from slowwave.results import Verdict
from slowwave.store.connections import Row
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import digest


class Appraisal(NamedTuple):
    objection: Verdict | None
    suggestion: float | None
    signals: TextSignals
    cost: Room


Appraisals = dict[str, Appraisal]
"""Each under a digest of all that it was made from, so that none is ever out of date."""

_KEY = "appraisals"
_STORED = TypeAdapter(Appraisals)


def kept_appraisals(store: Store) -> Appraisals:
    try:
        return _STORED.validate_json(store.saved(_KEY) or "{}")
    except ValidationError:  # They are another release's, so none of them would be looked up.
        return {}


def keep_appraisals(store: Store, appraisals: Appraisals) -> None:
    """As one string, which PostgreSQL need not take apart."""
    store.save(_KEY, _STORED.dump_json(appraisals, exclude_defaults=True).decode())


class Appraiser:
    def __init__(self, session: Session, limits: Promotion, jury: Jury, document: Document, known: Appraisals) -> None:
        self._today, self._limits, self._jury, self._document, self._known = (
            session.today,
            limits,
            jury,
            document,
            known,
        )
        self._basis = digest(_code_digest(), jury.basis, limits.model_dump_json(), document.newline)
        self.lasting: Appraisals = {}
        """Those so far that hold on any day."""

    def appraise(self, row: Row) -> tuple[Standing, Appraisal]:
        """If its appraisal is known, the memory is not judged."""
        # An embedding follows from the text and the model.
        key = digest(self._basis, repr({**row, "embedding": row["embedding"] is None}.values()))
        if known := self._known.get(key):
            self.lasting[key] = known
            return unjudged(row), known
        standing = self._jury.standing(row)
        candidate, verdict = standing.candidate, objection(standing, self._limits, self._today)
        cost = layout.cost_of(layout.entry_text(candidate.text, candidate.day, typed=standing.typed), self._document)
        chance = suggestion(candidate, verdict) if verdict else None
        appraisal = Appraisal(verdict, chance, text_signals(candidate), cost)
        if not is_dated(standing, self._limits):
            self.lasting[key] = appraisal
        return standing, appraisal


@cache
def _code_digest() -> str:
    """The rules can change while the version number stays."""
    modules = sorted(Path(__file__).parents[2].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, modules))).hexdigest()
