"""The events that `record` takes."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from slowwave.text import digest, printable

MAX_QUERY_LENGTH = 10_000

Feedback = Literal["helpful", "unhelpful", "invalid"]
Printable = Annotated[str, AfterValidator(printable)]


class Hit(BaseModel):
    """Search engines add keys of their own, so unknown ones are ignored. Line numbers go stale; the text counts."""

    model_config = ConfigDict(frozen=True)

    id: Printable | None = None
    """A memory's id, if the search was slowwave's own."""
    path: Printable = ""
    """The note, from the workspace's folder."""
    start_line: int | None = None
    """Where the text began in it."""
    end_line: int | None = None
    """Where it ended."""
    text: str = ""
    """What was found. The memories in a whole chunk share the credit by their overlap with the query. A hit that holds
    only refused text is counted as `hits_refused`."""
    score: Annotated[float, Field(allow_inf_nan=False), AfterValidator(lambda x: min(max(x, 0), 1))] = 1.0
    """Held within 0 to 1."""


class Event(BaseModel):
    """A search with its hits, or feedback on the memories that it names."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str | None = None
    """The producer's own. Without one, the content tells a second delivery."""
    time: AwareDatetime
    """With an offset; age counts from it. One that is over five seconds ahead is refused as `future_time`."""
    query: Annotated[str, Field(max_length=MAX_QUERY_LENGTH)] = ""
    """Up to 10,000 characters. Only its hash is stored."""
    hits: list[Hit] | None = None
    """What the search found."""
    feedback: Feedback | None = None
    """`invalid` archives a memory until a `restore`, and does not undo a `restore` that is dated later."""
    ids: list[Printable] = []
    """The memories that the feedback is about."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.hits is None) == (self.feedback is None) or bool(self.feedback) != bool(self.ids):
            raise ValueError("an event needs either 'query' and 'hits', or 'feedback' and 'ids'")
        return self

    @property
    def kind(self) -> str:
        return self.feedback or "recall"

    @property
    def key(self) -> str:
        return digest("feedback" if self.feedback else "recall", self.id or self.model_dump_json())
