"""The actions that `write` takes."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from slowwave.notes.markup import defused
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret
from slowwave.text import digest, one_line

MAX_TEXT_LENGTH = 4000

Id = Annotated[str, Field(pattern=r"^\w[\w.:@/-]*$", max_length=128)]
Line = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), AfterValidator(one_line)]

_NEEDS = {"create": {"text"}, "update": {"id"}, "merge": {"ids", "text"}, "archive": {"id"}}
_TAKES = {
    "create": {"id", "text", "confidence", "expires", "sources", "expected_revision"},
    "update": {"id", "text", "confidence", "expires", "expected_revision"},
    "merge": {"id", "ids", "text", "confidence", "expires", "expected_revisions"},
    "archive": {"id", "expected_revision"},
}


class Refusal(Exception):
    """One action cannot be carried out; the others go on."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Citation(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    path: Line
    start_line: Annotated[int, Field(ge=1)]
    end_line: Annotated[int, Field(ge=1)]


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    action: Literal["create", "update", "merge", "archive"]
    rationale: Annotated[Line, Field(min_length=1)]
    action_id: str | None = None
    id: Id | None = None
    ids: tuple[Id, ...] | None = None
    text: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    expires: date | str | None = None
    sources: tuple[Citation, ...] | None = None
    expected_revision: int | None = None
    expected_revisions: dict[Id, int] | None = None

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        given = {name for name in self.model_fields_set if getattr(self, name) is not None}
        if missing := _NEEDS[self.action] - given:
            raise ValueError(f"{self.action} needs '{min(missing)}'")
        if extra := given - _TAKES[self.action] - {"action", "rationale", "action_id"}:
            raise ValueError(f"{self.action} takes no '{min(extra)}'")
        if self.ids is not None and len(set(self.ids)) < 2:
            raise ValueError("merge needs at least two different 'ids'")
        return self

    @property
    def receipt_key(self) -> str | None:
        return None if self.action_id is None else digest("write", self.action_id)

    @property
    def line(self) -> str:
        """Its text as a memory holds it."""
        return defused(one_line(self.text or "").removeprefix("- "))


def screen(action: Action) -> None:
    """The filters that every way into the store has."""
    if action.text is not None and is_placeholder(action.text):
        raise Refusal("placeholder", "its text is only a placeholder. Write the fact itself.")
    if holds_secret(action.text or "") or holds_secret(action.rationale):
        raise Refusal(
            "secret", "it seems to hold a secret, so it was not stored. Say where the secret is kept instead."
        )
