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
    """One line for `write`.

    No action changes a protected archive or stores its text again, though an `update` may return to an earlier wording.
    A failure's code is `malformed`, `too_long`, `placeholder`, `secret`, `forgotten`, `not_found`, `source_not_found`,
    `conflict`, `protected`, `set_aside` or `database`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    action: Literal["create", "update", "merge", "archive"]
    """`create` needs `text`, and gives the memory that has this text already, if any. `update` needs `id`, and keeps
    the evidence; the earlier text becomes a protected version. `merge` needs `ids` and `text`, and archives its inputs
    in favour of a new memory without evidence. `archive` needs `id`, and protects."""
    rationale: Annotated[Line, Field(min_length=1)]
    """Stored with the decision."""
    action_id: str | None = None
    """Makes a second delivery harmless, for as long as its receipt is kept."""
    id: Id | None = None
    """Up to 128 letters, digits and `_.:@/-`. A `create` with the id of an existing memory is an update."""
    ids: tuple[Id, ...] | None = None
    """The inputs of a `merge`, at least two."""
    text: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] | None = None
    """Up to 4,000 characters, stored as one line. Placeholders and secrets are refused."""
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    """From 0 to 1. A new memory has 1."""
    expires: date | str | None = None
    """The last local day on which it holds. One that is no ISO date is left out, with a warning."""
    sources: tuple[Citation, ...] | None = None
    """For `create`: the note lines that it rests on, each with `path`, `start_line` and `end_line`."""
    expected_revision: int | None = None
    """Fails with `conflict` unless the memory is at this revision. Evidence raises the revision too."""
    expected_revisions: dict[Id, int] | None = None
    """The same for the inputs of a `merge`, by id."""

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
