"""Takes in the messages that an application posts."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, TypeAdapter, ValidationError, model_validator

from slowwave.agent.writes import quota
from slowwave.agent.writes.metadata import secret_keys
from slowwave.errors import InputError
from slowwave.jsonl import Outcomes, Records, batches
from slowwave.model.metadata import Metadata, Time, Value
from slowwave.model.turn import Speaker, Turn
from slowwave.notes.secrets import holds_secret
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.ingest.turns import Message, parts_of, speakers_name, store_parts
from slowwave.results import InputResult
from slowwave.store import memories, turns
from slowwave.text import digest, one_line

MAX_ID_LENGTH = 200

_BATCH_SIZE = 1000
_SPEAKERS = {"user": Speaker.USER, "assistant": Speaker.ASSISTANT}
_TEXT_PARTS = ("text", "input_text", "output_text")
_UNREAD_FIELDS = frozenset(
    {"tool_calls", "tool_call_id", "function_call", "refusal", "annotations", "audio", "type", "status"}
    | {"reasoning", "reasoning_content"}
)
"""Model APIs put these in a message. Any other unknown field is an error, since it may be a mistyped `owner`."""
_METADATA = TypeAdapter[dict[str, Value]](Metadata)
_SECRET_METADATA = "metadata seems to hold a secret, so nothing was stored. Leave that value out."


class ContentPart(BaseModel):
    type: str
    """Only parts of type `text`, `input_text` and `output_text` are read."""
    text: str = ""


class PostedMessage(BaseModel):
    """One message of a conversation, in the form that chat APIs use."""

    model_config = ConfigDict(extra="forbid")

    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    """Only `user` and `assistant` messages are stored."""
    content: str | list[ContentPart] | None = None
    """Text, or a list of parts such as `{"type": "text", "text": "..."}`. Images and tool results are left out."""
    time: Time | None = None
    """When it was said, in ISO format; by default now. Without an offset it is in the workspace's zone."""
    id: Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)] | int | None = None
    """Your id for the message, which tells a message that is sent again from one that is said again."""
    name: Annotated[str, Field(max_length=MAX_ID_LENGTH)] | None = None
    """The speaker's name."""
    owner: StrictBool | None = None
    """Whether this user is the workspace's owner. By default one without a name is, and one with a name is if
    they were the conversation's only user when they first spoke."""
    tainted: StrictBool | None = None
    """Whether untrusted content may have shaped it. Such a user message counts as pasted, and such an assistant
    message is not stored. Give `false` for an assistant's answer from tools that you trust."""
    metadata: Metadata | None = None
    """A flat object, as in a write action. It adds to the request's own."""

    @model_validator(mode="before")
    @classmethod
    def _without_unread_fields(cls, sent: Any) -> Any:
        return {key: it for key, it in sent.items() if key not in _UNREAD_FIELDS} if isinstance(sent, Mapping) else sent

    @property
    def is_tool_result(self) -> bool:
        parts = self.content if isinstance(self.content, list) else []
        return self.role in ("tool", "function") or any(part.type.endswith("tool_result") for part in parts)

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n\n".join(part.text for part in self.content if part.type in _TEXT_PARTS)
        return self.content or ""


def post(ingest: Ingest, conversation: str, records: Records, metadata: Mapping[str, Value] | None) -> InputResult:
    """Store a conversation's messages. One that is malformed is listed in `failures`, and the others are stored."""
    ingest.notebook.policy.require_enabled()
    posting = _Posting(ingest, _checked_id(conversation), _checked_metadata(metadata or {}))
    outcomes = Outcomes(records, "stored", "repeated", "skipped")
    for batch in batches(records, PostedMessage, _BATCH_SIZE, outcomes):
        with ingest.session.transaction():
            posting.take(batch, outcomes)
    return outcomes.result(ingest.session.warnings)


def _checked_id(conversation: str) -> str:
    if not 0 < len(conversation) <= MAX_ID_LENGTH or one_line(conversation) != conversation:
        raise InputError(f"A conversation's id must be one line of 1 to {MAX_ID_LENGTH} characters. Give another.")
    if holds_secret(conversation):
        raise InputError("The conversation's id seems to hold a secret, so nothing was stored. Give another.")
    return conversation


def _checked_metadata(metadata: Mapping[str, Value]) -> dict[str, Value]:
    try:
        checked = _METADATA.validate_python(metadata)
    except ValidationError as error:
        raise InputError(f"Bad metadata: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    if secret_keys(checked):
        raise InputError(f"The {_SECRET_METADATA}")
    return checked


class _Posting:
    def __init__(self, ingest: Ingest, conversation: str, metadata: dict[str, Value]) -> None:
        self._session, self._judge, self._policy = ingest.session, ingest.judge, ingest.notebook.policy
        self._conversation, self._metadata = conversation, metadata
        self._seen = Counter[str]()
        self._after_tool = False

    def take(self, batch: list[tuple[int, PostedMessage]], outcomes: Outcomes) -> None:
        self._session.store.lock_identities()
        owner, messages = self._owners_name(batch), dict[int, Message]()
        for line, posted in batch:
            self._after_tool = posted.is_tool_result or (self._after_tool and posted.role != "user")
            if posted.role not in _SPEAKERS:
                outcomes.counts["skipped"] += 1
            elif secret_keys(posted.metadata or {}):
                outcomes.fail(line, "secret", f"its {_SECRET_METADATA}")
            else:
                messages[line] = self._message(posted, owner)
        parts = parts_of(self._session, list(messages.values()), "posted")
        new = {part.id for part in parts} - memories.taken(self._session.store, [part.id for part in parts])
        sizes = (quota.memory_size(part.text, part.message.metadata) for part in parts if part.id in new)
        quota.reserve(self._session, self._policy, sum(sizes))
        store_parts(self._session, self._judge, parts, "posted")
        first_parts = {part.message.key: part.id for part in reversed(parts)}
        for line, message in messages.items():
            if (id := first_parts.get(message.key)) is None:
                outcomes.counts["skipped"] += 1
            else:
                outcomes.done(line, "stored" if id in new else "repeated", id)
                new.discard(id)

    def _owners_name(self, batch: list[tuple[int, PostedMessage]]) -> str | None:
        """Return the name of the user who counts as the owner, or None if that cannot be told."""
        if (known := turns.owners_name(self._session.store, self._conversation)) is not None:
            return known
        users = [posted for _, posted in batch if posted.role == "user" and posted.text]
        if not (owners := [user for user in users if user.owner]):
            guests = {speakers_name(user.name or "") for user in users if user.owner is False}
            is_group = turns.other_names(self._session.store, self._conversation) - guests
            owners = [] if is_group else [user for user in users if user.owner is None]
        names = {speakers_name(user.name or "") for user in owners}
        return names.pop() if len(names) == 1 else None

    def _message(self, posted: PostedMessage, owners_name: str | None) -> Message:
        session, name = self._session, posted.name or ""
        is_owner = speakers_name(name) in ("", owners_name) if posted.owner is None else posted.owner
        at = session.in_zone(posted.time or session.now)
        speaker = _SPEAKERS[posted.role]
        turn = Turn(self._conversation, "", speaker, at, posted.text, name, is_owner, bool(posted.tainted))
        if posted.id is not None:
            identity = f"id {posted.id}"
        else:  # Equal messages in one request were said again, and so are told apart by their order.
            identity = f"at {posted.time and at.timestamp()}"
            self._seen[alike := digest(identity, posted.role, name, posted.text)] += 1
            identity += "" if posted.time else f" {self._seen[alike]}"
        metadata, follows_tool = self._metadata | (posted.metadata or {}), self._after_tool and posted.tainted is None
        return Message(turn, digest(self._conversation, identity), metadata, follows_tool=follows_tool)
