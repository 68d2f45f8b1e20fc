"""The input format of `record`: searches with their hits, and feedback."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from slowwave.text import digest, printable

MAX_QUERY_LENGTH = 10_000

Feedback = Literal["helpful", "unhelpful", "invalid"]
Printable = Annotated[str, AfterValidator(printable)]


class Hit(BaseModel):
    """One search result. It is matched by its text, since line numbers go stale. Unknown keys are ignored."""

    model_config = ConfigDict(frozen=True)

    id: Printable | None = None
    """The memory's id, if the hit came from slowwave's own search."""
    path: Printable = ""
    """The note's path, relative to the workspace's folder."""
    start_line: int | None = None
    """The line of the note on which the text began."""
    end_line: int | None = None
    """The line on which the text ended."""
    text: str = ""
    """The text that was found. If it contains several memories, they share the credit by their overlap with the
    query. A hit that contains only refused text is counted as `hits_refused`."""
    score: Annotated[float, Field(allow_inf_nan=False), AfterValidator(lambda x: min(max(x, 0), 1))] = 1.0
    """The search engine's score, which is clamped to between 0 and 1."""


class Event(BaseModel):
    """A search with its hits, or feedback on the memories that it names."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str | None = None
    """The sender's id for the event, used to detect duplicates. Without one, the event's content is used."""
    time: AwareDatetime
    """When the event happened, with a UTC offset. A time over five seconds ahead is refused as `future_time`."""
    query: Annotated[str, Field(max_length=MAX_QUERY_LENGTH)] = ""
    """The search query, up to 10,000 characters. Only its hash is stored."""
    hits: list[Hit] | None = None
    """The results of the search."""
    feedback: Feedback | None = None
    """The kind of feedback. `invalid` archives a memory until a `restore`, and does not undo a later `restore`."""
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

    @property
    def content_hash(self) -> str:
        """Return a hash of what the event is about. A retry may have another time, and a search other hits."""
        return digest(self.kind, self.query, *sorted(self.ids))
