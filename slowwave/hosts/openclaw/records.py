"""The records that OpenClaw keeps of its searches and files. Both of its stores use the same shapes."""

import hashlib
import re
from datetime import date
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from slowwave.text import digest, printable

Place = tuple[str, int, int]
"""A note's path, and the lines that a search returned at the time."""

Count = Annotated[int, Field(ge=0, le=100_000)]
Score = Annotated[float, Field(allow_inf_nan=False)]

_OWN_QUERY = "__dreaming_"
_BACKFILL = f"{_OWN_QUERY}grounded_backfill__"
_KEY = re.compile(r"memory:(.+?):(\d{1,9}):(\d{1,9})(?::[0-9a-f]{12})?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def hash_query(query: str) -> str:
    """Hash a query in the way that OpenClaw does."""
    return hashlib.sha1(query.strip().lower().encode(), usedforsecurity=False).hexdigest()[:12]


def _without_half_characters(value: object) -> object:
    return printable(value) if isinstance(value, str) else value


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel)


class Trust(Record):
    """The hash and origin of a file, as the agent last wrote it."""

    relative_path: str
    file_hash: str
    origin_class: str

    @property
    def is_trusted(self) -> bool:
        return self.origin_class == "agent"


class Entry(Record):
    """The latest text that was found at one place, and the totals of all that was ever found there."""

    key: str
    path: Annotated[str, Field(min_length=1)]
    start_line: int
    end_line: int
    source: Literal["memory"] = "memory"
    snippet: Annotated[str, BeforeValidator(_without_half_characters)] = ""
    recall_count: Count = 0
    """The number of real searches. The next two fields count OpenClaw's own reading of the notes."""
    daily_count: Count = 0
    grounded_count: Count = 0
    total_score: Score = 0
    first_recalled_at: AwareDatetime
    last_recalled_at: AwareDatetime
    query_hashes: list[str] = []
    user_query_hashes: list[str] | None = None
    recall_days: list[date] = []

    @property
    def id(self) -> str:
        """An id that survives OpenClaw's move to SQLite, but changes when an evicted entry is created again."""
        return digest(self.key, str(self.first_recalled_at.timestamp()))[:16]

    @property
    def place(self) -> Place:
        """The place where the entry was found. It is read from the key, since promotion changes the line fields."""
        found = _KEY.fullmatch(self.key)
        return (found[1], int(found[2]), int(found[3])) if found else (self.path, self.start_line, self.end_line)

    @property
    def signals(self) -> int:
        return self.recall_count + self.daily_count + self.grounded_count

    @property
    def search_hashes(self) -> list[str]:
        """The hashes of the agent's queries, oldest first, without those that OpenClaw's dreams make up."""
        if self.user_query_hashes is not None:
            return self.user_query_hashes
        own = [_BACKFILL, f"{_BACKFILL}:lasting-update", f"{_BACKFILL}:candidate"]
        own += [f"{_OWN_QUERY}{kind}__:{day}" for kind in ("daily", "sessions") for day in _DAY.findall(self.path)]
        own_hashes = set(map(hash_query, own))
        return [hashed for hashed in self.query_hashes if hashed not in own_hashes]


class Returned(Record):
    path: str
    start_line: int
    end_line: int
    score: Score = 0

    @property
    def place(self) -> Place:
        return self.path, self.start_line, self.end_line


class Logged(Record):
    """A line of the event log. It has a search's time and query, but not the text that was found."""

    type: str
    timestamp: AwareDatetime
    query: str = ""
    results: list[Returned] = []

    @property
    def is_search(self) -> bool:
        return self.type == "memory.recall.recorded" and not self.query.startswith(_OWN_QUERY)
