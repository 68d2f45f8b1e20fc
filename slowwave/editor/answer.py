"""Reading the editor's answer. A line that cannot be read is refused, and the others stand."""

from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from slowwave.editor.replies import as_json_lines
from slowwave.results import RefusedEdit

Kind = Literal["person", "rule", "decision", "system", "project", "lesson", "fact"]


def _or_none(value: object, validate: ValidatorFunctionWrapHandler) -> Any:
    """Drop an optional field that is malformed, which is no reason to lose its entry."""
    try:
        return validate(value)
    except ValidationError:
        return None


def _as_list(value: object) -> object:
    return [] if value is None else value if isinstance(value, list) else [value]


Importance = Annotated[int, Field(ge=1, le=10)]
Names = Annotated[list[str], BeforeValidator(_as_list)]


class _Action(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    @property
    def names(self) -> list[str]:
        """Return the lines, entries and items of the request that the action names."""
        values = (getattr(self, name, []) for name in ("cites", "replaces", "entries", "entry", "id"))
        return [name for value in values for name in ([value] if isinstance(value, str) else value)]


class Write(_Action):
    action: Literal["write"]
    section: str = ""
    text: str
    cites: Names = []
    replaces: Names = []
    importance: Annotated[Importance | None, WrapValidator(_or_none)] = None
    kind: Annotated[Kind | None, WrapValidator(_or_none)] = None
    until: Annotated[date | str | None, Field(union_mode="left_to_right"), WrapValidator(_or_none)] = None
    """A day that cannot be read stays text, since dropping it would make a passing entry last for ever."""


class Retire(_Action):
    action: Literal["retire"]
    entry: str
    reason: str | None = None
    cites: Names = []


class Keep(_Action):
    action: Literal["keep"]
    entries: Names
    importance: Annotated[Importance | None, WrapValidator(_or_none)] = None


class Finding(_Action):
    """The second reading's word on one item."""

    action: Literal["accept", "refuse", "ask_owner"]
    id: str
    reason: str | None = None


class Done(_Action):
    action: Literal["done"]


Action = Annotated[Write | Retire | Keep | Finding | Done, Field(discriminator="action")]

_ACTION: TypeAdapter[Action] = TypeAdapter(Action)


@dataclass(slots=True)
class Answer:
    actions: dict[int, Action] = field(default_factory=dict)
    """The actions by their line numbers, without the closing `done`."""
    refused: list[RefusedEdit] = field(default_factory=list)
    is_finished: bool = False

    def fault(self, task: str) -> str | None:
        """Return why nothing in this counts as an answer to a request with that task, if that is so."""
        if not self.is_finished and self.refused and self.refused[-1].line > max(self.actions, default=0):
            return f'its last line must be {{"action": "done"}}, but {self.refused[-1].reason}'
        if not self.is_finished:
            return 'it does not end with the line {"action": "done"}'
        if self.refused and not self.actions:
            return "none of its actions could be read"
        if self.actions and all(isinstance(action, Finding) != (task == "check") for action in self.actions.values()):
            return f"it does not answer the open request, whose task is '{task}'"
        return None


def read_answer(text: str) -> Answer:
    """Read the actions in what a model wrote. They are numbered without the thinking and prose around them."""
    answer = Answer()
    for number, line in enumerate(as_json_lines(text).splitlines(), 1):
        try:
            action = _ACTION.validate_json(line)
        except ValidationError as error:
            # The reason quotes nothing, as nobody has screened the line for secrets.
            is_json = all(fault["type"] != "json_invalid" for fault in error.errors())
            reason = "it is no action that the instructions describe" if is_json else "it is not one JSON object"
            answer.refused.append(RefusedEdit(line=number, reason=reason))
            answer.is_finished = False
            continue
        answer.is_finished = isinstance(action, Done)
        if not answer.is_finished:
            answer.actions[number] = action
    return answer
