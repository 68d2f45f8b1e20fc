"""A memory together with everything that ranking needs to know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

import numpy as np
from numpy.typing import NDArray

from slowwave.model.fact import Fact
from slowwave.model.tally import Tally


@dataclass(frozen=True, slots=True)
class Candidate:
    id: str
    fact: Fact
    day: date
    """The date of the latest note that states it, or the date on which it was written through the API."""
    cues: tuple[str, ...] = ()
    tally: Tally = field(default_factory=Tally)
    confidence: float = 1.0
    written: bool = False
    """Whether someone stored it on purpose, through `write` or by hand, instead of its coming from a note."""
    promoted: bool = False
    pinned: bool = False
    template_notes: int = 0
    """How many other notes (up to 20) have a line that differs from this one only in its numbers."""
    embedding: NDArray[np.float32] | None = field(default=None, compare=False)
    """The text's unit-length vector, or None if the memory has not been embedded."""
    embedding_model: str = ""
    headings: tuple[str, ...] = ()
    """The headings above the memory's line in its note, nearest first."""
    approved: bool = False
    grounds: Mapping[str, float] = field(default_factory=dict, compare=False)
    """Named reasons for and against promoting this memory, each with its weight in log-odds."""
    teachers: tuple[str, ...] = ()
    """The ids of the memories on which the owner made the decisions that most affect this one's score."""

    @property
    def text(self) -> str:
        return self.fact.text

    @property
    def earlier_verdict(self) -> str | None:
        """Return keep, drop or hold if the editor of release b9b91d3 said so of this memory."""
        return next((cue.removeprefix("edited:") for cue in self.cues if cue.startswith("edited:")), None)

    @property
    def vouched(self) -> bool:
        """Return whether a person or an application wrote, pinned or approved it, or found it helpful."""
        return self.written or self.pinned or self.approved or self.tally.helpful > 0
