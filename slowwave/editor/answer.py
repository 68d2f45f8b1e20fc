"""The editor's answer, read line by line. A line that cannot be read is refused, and the others stand."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from slowwave.pipeline.memory_file.document import split_lines
from slowwave.results import RefusedEdit

_SHAPE = "it is none of keep (ids, text), drop (ids, reason) and supersede (ids, by)"
_FENCE = re.compile(r"\s*```\w*\s*")


class Proposal(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    action: Literal["keep", "drop", "supersede"]
    ids: Annotated[list[str], Field(min_length=1)]
    text: str | None = None
    by: str | None = None
    reason: str | None = None

    @model_validator(mode="after")
    def _suits_its_action(self) -> Self:
        if (self.by is None) == (self.action == "supersede") or (self.text is not None and self.action != "keep"):
            raise ValueError(_SHAPE)
        return self


@dataclass(slots=True)
class Answer:
    proposals: dict[int, Proposal] = field(default_factory=dict)
    """By line."""
    refused: list[RefusedEdit] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)
    """Memories that were asked about, and stay the judge's unless a line names them."""


def read_answer(text: str) -> Answer:
    """Models like to add a code fence, or to send one array, and mean the same."""
    lines = ["" if _FENCE.fullmatch(line) else line for line in split_lines(text.removeprefix("\ufeff"))]
    with suppress(ValueError, RecursionError):
        whole = json.loads("".join(lines))
        lines = list(map(json.dumps, whole if isinstance(whole, list) else [whole]))
    answer = Answer()
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                answer.proposals[number] = Proposal.model_validate_json(line)
        except ValidationError as error:
            # Not the keys or values themselves: nobody has screened them.
            kinds = {fault["type"] for fault in error.errors()}
            reason = "it is not one JSON object" if kinds & {"json_invalid", "model_type"} else _SHAPE
            answer.refused.append(RefusedEdit(line=number, reason=reason))
    return answer
