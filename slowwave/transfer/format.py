"""The lines of an export: a header, one line for each row, and a closing line."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

NAME = "slowwave-export"
VERSION = 2
READABLE_VERSIONS = (1, 2)
"""Version 1 has no lessons, and no grounds for its sources."""


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Header(Line):
    format: Literal["slowwave-export"] = "slowwave-export"
    version: int = VERSION
    workspace: str
    exported_at: AwareDatetime
    salt: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    """Travels along, so that new notes get the ids that they would have got."""
    block: str | None
    """A hash of the managed block, which tells whether the same MEMORY.md stands at the other end."""


class Record(Line):
    table: str
    row: dict[str, Any]


class Closing(Line):
    end: dict[str, int]
    """How many rows each table has."""
