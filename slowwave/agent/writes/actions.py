"""The input format of `write`: actions that create, update, merge or archive memories."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from slowwave.agent.writes.metadata import secret_keys
from slowwave.model.metadata import Metadata, Time
from slowwave.notes.markup import defused
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret
from slowwave.text import digest, one_line

MAX_TEXT_LENGTH = 4000

Id = Annotated[str, Field(pattern=r"^\w[\w.:@/-]*$", max_length=128)]
Line = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), AfterValidator(one_line)]

_NEEDS = {"create": {"text"}, "update": {"id"}, "merge": {"ids", "text"}, "archive": {"id"}}
_TAKES = {
    "create": {"id", "text", "confidence", "expires", "time", "metadata", "sources", "expected_revision"},
    "update": {"id", "text", "confidence", "expires", "time", "metadata", "expected_revision"},
    "merge": {"id", "ids", "text", "confidence", "expires", "time", "metadata", "expected_revisions"},
    "archive": {"id", "expected_revision"},
}


class Refusal(Exception):
    """Raised when one action cannot be carried out. The other actions continue."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Citation(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    path: Line
    start_line: Annotated[int, Field(ge=1)]
    end_line: Annotated[int, Field(ge=1)]


class Action(BaseModel):
    """One action for `write`, given as one line of JSON.

    No action changes a protected archive or stores its text again, though an `update` may return to an earlier wording.
    A failure's code is `malformed`, `too_long`, `placeholder`, `secret`, `forgotten`, `not_found`, `source_not_found`,
    `conflict`, `key_reused`, `protected`, `set_aside`, `quota_exceeded` or `database`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    action: Literal["create", "update", "merge", "archive"]
    """What to do. `create` needs `text`, and returns the existing memory if one has that text. `update` needs `id`,
    and keeps the evidence; the earlier text becomes a protected version. `merge` needs `ids` and `text`, and
    archives its inputs in favour of a new memory without evidence. `archive` needs `id`, and lasts until a
    `restore`."""
    rationale: Annotated[Line, Field(min_length=1)]
    """The reason for the action, which is stored in the memory's history."""
    action_id: str | None = None
    """A unique id that makes sending the action twice harmless, for as long as its receipt is kept. Another action
    with the same id fails with `key_reused`."""
    id: Id | None = None
    """The memory's id: up to 128 letters, digits and `_.:@/-`. A `create` with an existing id is an update."""
    ids: tuple[Id, ...] | None = None
    """The ids of the memories to `merge`, at least two."""
    text: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] | None = None
    """The memory's text: up to 4,000 characters, stored as one line. Placeholders and secrets are refused."""
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    """How sure the writer is, from 0 to 1. The default for a new memory is 1."""
    expires: date | str | None = None
    """The last local day on which the memory is true. A value that is not a year, month and day is ignored, with
    a warning."""
    time: Time | None = None
    """When the fact was stated, in ISO format; by default now. Without an offset it is in the workspace's zone.
    `update` and `merge` keep the earlier times unless this replaces them."""
    metadata: Metadata | None = None
    """A flat object by which searches and lists can filter: up to 32 keys of up to 64 letters, digits and `_:/-`, each
    with a number, true, false, null or a string of up to 1,000 characters. Secrets are refused. A `create` of a known
    text adds to that memory's metadata; `update` and `merge` keep it unless this replaces it."""
    sources: tuple[Citation, ...] | None = None
    """For `create`: the note lines that support the memory, each with `path`, `start_line` and `end_line`."""
    expected_revision: int | None = None
    """The action fails with `conflict` unless the memory is at this revision. New evidence also raises the revision."""
    expected_revisions: dict[Id, int] | None = None
    """For `merge`: the expected revision of each input memory, by id."""

    @model_validator(mode="after")
    def _has_fields_of_its_kind(self) -> Self:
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
    def content_hash(self) -> str:
        """Return a hash of what the action does. A retry may word its rationale differently."""
        return digest(self.model_dump_json(exclude={"action_id", "rationale"}, exclude_none=True))

    @property
    def line(self) -> str:
        """Return the action's text as it will be stored: one clean line, without a bullet."""
        return defused(one_line(self.text or "").removeprefix("- "))


def screen(action: Action) -> None:
    """Raise Refusal if the action's text is a placeholder, or if anything in the action seems to contain a secret."""
    if action.text is not None and is_placeholder(action.text):
        raise Refusal("placeholder", "its text is only a placeholder. Write the fact itself.")
    if holds_secret(action.text or "") or holds_secret(action.rationale):
        raise Refusal(
            "secret", "it seems to hold a secret, so it was not stored. Say where the secret is kept instead."
        )
    if secret_keys(action.metadata or {}):
        raise Refusal("secret", "its metadata seems to hold a secret, so it was not stored. Leave that value out.")
