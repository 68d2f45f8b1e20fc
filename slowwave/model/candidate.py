"""All that ranking knows about a memory."""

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
    """The day of its latest note, or the day that it was written through the API."""
    cues: tuple[str, ...] = ()
    tally: Tally = field(default_factory=Tally)
    confidence: float = 1.0
    written: bool = False
    """Someone chose to store it, through `write` or by hand; it was not picked out of a note."""
    promoted: bool = False
    pinned: bool = False
    template_notes: int = 0
    """Other notes (counted up to 20) with a line that differs from this one only in its numbers."""
    embedding: NDArray[np.float32] | None = field(default=None, compare=False)
    """Of unit length. Missing while the memory waits for the model, or if there is no model."""
    embedding_model: str = ""
    headings: tuple[str, ...] = ()
    """What its line stands under, nearest first."""
    approved: bool = False
    edit: str | None = None
    """The editor's verdict, if it has one."""
    grounds: Mapping[str, float] = field(default_factory=dict, compare=False)
    """What speaks for and against its being worth an entry, in log-odds."""
    teachers: tuple[str, ...] = ()
    """The memories whose lessons bear on it most."""

    @property
    def text(self) -> str:
        return self.fact.text

    @property
    def vouched(self) -> bool:
        """A person or an application has spoken for it."""
        return self.written or self.pinned or self.approved or self.tally.helpful > 0
