"""The API routes for one workspace. Each calls a `Workspace` method, and none takes a file path."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import IO, Annotated, Any

from fastapi import APIRouter, Body, Header, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, SkipValidation

from slowwave.agent.context import MAX_TOKENS
from slowwave.agent.search.query import MAX_LIMIT, MAX_QUERY_LENGTH
from slowwave.agent.writes.actions import Action
from slowwave.agent.writes.messages import MAX_ID_LENGTH, PostedMessage
from slowwave.editor.answer import Action as EditorAction
from slowwave.interfaces.web import dreams
from slowwave.interfaces.web.access import Reached
from slowwave.interfaces.web.errors import RefusedError
from slowwave.interfaces.web.filters import Filters
from slowwave.interfaces.web.limits import MAX_BATCH, require_small
from slowwave.interfaces.web.pagination import Paged
from slowwave.model.metadata import IN_SUPPORTED_YEARS, Metadata
from slowwave.model.state import Status
from slowwave.owner.health.status import WorkspaceStatus
from slowwave.owner.insight.explanation import Explanation, Matches
from slowwave.pipeline.ingest.evidence.events import Event, Feedback
from slowwave.results import (
    ChangeResult,
    Context,
    Conversation,
    DreamState,
    EditRequest,
    EditResult,
    ForgetResult,
    InputResult,
    Memory,
    News,
    Note,
    NoteResult,
    RunRecord,
    RunResult,
    ScoredMemory,
    Storage,
    VerdictResult,
    WorkspaceInfo,
)
from slowwave.store.runs.changes import Change
from slowwave.workspace import DEFAULT_LIMIT

router = APIRouter(prefix="/v1/workspaces/{name}", tags=["workspace"])

Id = Annotated[str, Field(max_length=128, description="An id, or its first characters.")]
Words = Annotated[str, Query(min_length=1, max_length=MAX_QUERY_LENGTH)]
_BATCH = Body(json_schema_extra={"maxItems": MAX_BATCH})


class Sent(BaseModel):
    model_config = ConfigDict(extra="forbid")


class OneMemory(Sent):
    id: Id


class Forgetting(OneMemory):
    risk_trust: bool = False
    """Go on even if the agent's host will then stop trusting MEMORY.md."""


class Rewording(OneMemory):
    text: str


class GivenFeedback(OneMemory):
    kind: Feedback
    event_id: str | None = Field(default=None, description="A unique id, so that a repeat counts once.")
    time: Annotated[AwareDatetime, IN_SUPPORTED_YEARS] | None = None


class Answers(Sent):
    approve: list[Id] = Field(default=[], max_length=MAX_BATCH)
    reject: list[Id] = Field(default=[], max_length=MAX_BATCH)
    approve_all: bool = False


class OneRun(Sent):
    run_id: Id


class ContextQuery(BaseModel):
    query: str | None = Field(default=None, description="A message. The memories that bear on it follow the block.")
    max_tokens: int | None = Field(default=None, ge=1, le=MAX_TOKENS, description="A limit for the whole text.")
    block: bool = Field(default=True, description="False gives only what the query adds.")


class SentContextQuery(ContextQuery, Sent):
    pass


class Told(Sent):
    through: int = Field(ge=0, description="The `through` of the news that reached the owner.")


class SentNote(Sent):
    text: str = Field(description="Markdown.")


class ForgettingConversation(Sent):
    conversation: str
    risk_trust: bool = False
    """Go on even if the agent's host will then stop trusting MEMORY.md."""


class Messages(Sent):
    conversation: str = Field(max_length=MAX_ID_LENGTH, description="Your id for the conversation.")
    messages: list[SkipValidation[PostedMessage]] = Field(json_schema_extra={"maxItems": MAX_BATCH})
    metadata: Metadata | None = Field(default=None, description="A flat object that applies to every message.")


@router.get("")
def info(workspace: Reached) -> WorkspaceInfo:
    """Get the workspace's name, and whether it is scheduled."""
    return workspace.info()


@router.get("/policy")
def policy(workspace: Reached) -> dict[str, Any]:
    """Get every policy key with its current value."""
    return workspace.policy()


@router.get("/status")
def status(workspace: Reached) -> WorkspaceStatus:
    """Get the workspace's health, budget and counts."""
    return workspace.health()


@router.get("/storage")
def storage(workspace: Reached) -> Storage:
    """Get how much of its storage quota the workspace uses."""
    return workspace.storage()


@router.post("/write")
def write(
    workspace: Reached,
    actions: Annotated[list[SkipValidation[Action]], _BATCH],
    idempotency_key: Annotated[str | None, Header(description="Used in place of each missing `action_id`.")] = None,
) -> InputResult:
    """Apply an array of write actions. Any that fail are listed in `failures`, and the others are applied."""
    require_small(len(actions))
    sent: list[Any] = actions
    for line, action in enumerate(sent, 1):
        if idempotency_key and isinstance(action, dict) and action.get("action_id") is None:
            action["action_id"] = f"{idempotency_key} {line}"
    result = workspace.write(sent)
    if not result.written and {failure.code for failure in result.failures} in ({"key_reused"}, {"quota_exceeded"}):
        raise RefusedError(result.failures[0].code, result.failures[0].message)
    return result


@router.post("/record")
def record(workspace: Reached, events: Annotated[list[SkipValidation[Event]], _BATCH]) -> InputResult:
    """Record an array of searches and feedback. Each counts once, however often it is sent."""
    require_small(len(events))
    sent: list[Any] = events
    return workspace.record(sent)


@router.get("/notes")
def notes(workspace: Reached, pager: Paged) -> list[str]:
    """List the names of the notes that were sent as text."""
    return pager.page(workspace.notes())


@router.get("/notes/{note}")
def get_note(workspace: Reached, note: str) -> Note:
    """Read a note back, without its secrets and without what was forgotten."""
    return workspace.note(note)


@router.post("/messages")
def messages(workspace: Reached, sent: Messages) -> InputResult:
    """Store messages of a conversation. Any that fail are listed in `failures`, and one sent again counts once."""
    require_small(len(sent.messages))
    records: list[Any] = sent.messages
    return workspace.messages(sent.conversation, records, metadata=sent.metadata)


@router.get("/conversations")
def conversations(workspace: Reached, pager: Paged) -> list[Conversation]:
    """List the stored conversations, latest first."""
    return pager.trim(workspace.conversations(limit=pager.limit + 1, offset=pager.offset))


# The id is not in the path, where one such as `..` would turn this into a request to delete the workspace.
@router.post("/forget-conversation")
def forget_conversation(workspace: Reached, sent: ForgettingConversation) -> ForgetResult:
    """Delete a conversation for good, with the entries that were drawn from it."""
    return workspace.forget_conversation(sent.conversation, risk_trust=sent.risk_trust)


@router.put("/notes/{note}")
def put_note(workspace: Reached, note: str, sent: SentNote) -> NoteResult:
    """Store or replace a note, and ingest it. A date in its name is taken as the note's date."""
    return workspace.put_note(note, sent.text)


@router.delete("/notes/{note}")
def remove_note(workspace: Reached, note: str) -> NoteResult:
    """Delete a note. What came from it leaves search and the context, unless pinned."""
    return workspace.remove_note(note)


@router.get("/search")
def search(
    workspace: Reached,
    response: Response,
    query: Words,
    filters: Filters,
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = DEFAULT_LIMIT,
    archived: bool = False,
    record: bool = True,
    min_score: Annotated[float | None, Query(ge=0, le=1)] = None,
) -> list[ScoredMemory]:
    """Search the memories, best first. The header `Slowwave-Warnings` has the codes of any warnings."""
    found = workspace.search(query, limit=limit, archived=archived, record=record, min_score=min_score, **filters)
    if found.warnings:
        response.headers["Slowwave-Warnings"] = ", ".join(sorted({warning.code for warning in found.warnings}))
    return found


@router.get("/memories")
def memories(workspace: Reached, pager: Paged, filters: Filters, status: Status | None = None) -> list[Memory]:
    """List the memories, oldest first, with the suggestions last."""
    found = workspace.list(status=status and status.value, limit=pager.limit + 1, offset=pager.offset, **filters)
    return pager.trim(found)


@router.get("/context")
def context(workspace: Reached, asked: Annotated[ContextQuery, Query()]) -> Context:
    """Get the text to put in an agent's prompt. Nothing counts as recalled."""
    return workspace.context(**dict(asked))


@router.post("/context")
def context_for_message(workspace: Reached, asked: SentContextQuery) -> Context:
    """Get the same text, with the query in the body, where it may be long and stays out of a proxy's log."""
    return workspace.context(**dict(asked))


@router.get("/explain")
def explain(workspace: Reached, query: Words) -> Explanation | Matches:
    """Explain a memory, given its id, its text or a place such as `notes/car.md:7`."""
    return workspace.explain(query)


@router.post("/dream", status_code=202)
def dream(workspace: Reached) -> DreamState:
    """Start a dream, and return at once."""
    dreams.add(workspace)
    return dreams.state(workspace)


@router.get("/dream")
def dream_state(workspace: Reached) -> DreamState:
    """Get the state of the requested dream, to see whether it has ended."""
    return dreams.state(workspace)


@router.get("/runs")
def runs(workspace: Reached, pager: Paged) -> list[RunRecord]:
    """List the runs, newest first."""
    return pager.page(workspace.runs(limit=pager.reach))


@router.post("/undo")
def undo(workspace: Reached, run: OneRun) -> RunResult:
    """Reverse a run."""
    return workspace.undo(run.run_id)


@router.post("/feedback")
def feedback(
    workspace: Reached,
    given: GivenFeedback,
    idempotency_key: Annotated[str | None, Header(description="Used in place of a missing `event_id`.")] = None,
) -> ChangeResult:
    """Mark a memory helpful, unhelpful or invalid."""
    return workspace.feedback(given.id, given.kind, event_id=given.event_id or idempotency_key, time=given.time)


@router.post("/reword")
def reword(workspace: Reached, memory: Rewording) -> VerdictResult:
    """Replace a memory's text with its owner's own words, and pin it."""
    return workspace.reword(memory.id, memory.text)


@router.post("/pin")
def pin(workspace: Reached, memory: OneMemory) -> ChangeResult:
    """Pin a memory, so that it is promoted first and never falls due."""
    return workspace.pin(memory.id)


@router.post("/unpin")
def unpin(workspace: Reached, memory: OneMemory) -> ChangeResult:
    """Unpin a memory, so that it can fade again."""
    return workspace.unpin(memory.id)


@router.post("/archive")
def archive(workspace: Reached, memory: OneMemory) -> ChangeResult:
    """Retire a memory until it is restored."""
    return workspace.archive(memory.id)


@router.post("/restore")
def restore(workspace: Reached, memory: OneMemory) -> ChangeResult:
    """Make an archived or quarantined memory active again."""
    return workspace.restore(memory.id)


@router.get("/news")
def news(workspace: Reached) -> News:
    """Get a few lines for the owner about the nights not yet told. The text is empty if there is nothing to tell."""
    return workspace.news()


@router.post("/news/told")
def mark_told(workspace: Reached, told: Told) -> News:
    """Record that news has reached the owner, and get what is left to tell."""
    workspace.mark_told(told.through)
    return workspace.news()


@router.get("/suggestions")
def suggestions(workspace: Reached, pager: Paged) -> list[Change]:
    """List the memories that the latest dream suggests for approval, best first."""
    return pager.page(workspace.suggestions(limit=pager.reach))


@router.get("/proposals")
def proposals(workspace: Reached, pager: Paged) -> list[Change]:
    """List the changes that await review, if the policy asks for review."""
    return pager.page(workspace.proposals())


@router.post("/review")
def review(workspace: Reached, answers: Answers) -> RunResult:
    """Approve or reject proposals and suggestions."""
    return workspace.review(approve=answers.approve, reject=answers.reject, approve_all=answers.approve_all)


@router.get("/edit")
def edit_request(workspace: Reached) -> EditRequest:
    """Return the editor's next request. Its `task` is `none` if nothing is left."""
    return workspace.edit_request()


@router.post("/edit")
def edit(workspace: Reached, answer: Annotated[list[SkipValidation[EditorAction]], _BATCH]) -> EditResult:
    """The editor's verdicts: an array of its answer's lines."""
    require_small(len(answer))
    return workspace.edit(json.dumps(answer))


@router.post("/forget")
def forget(workspace: Reached, memory: Forgetting) -> ForgetResult:
    """Remove a memory's text for good, from stored notes and from Prefect too."""
    return workspace.forget(memory.id, risk_trust=memory.risk_trust)


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


@router.get("/export", response_class=JsonLines, status_code=200)
def export(workspace: Reached) -> JsonLines:
    """Export everything that is stored for the workspace, except its tokens."""
    # Write to a temporary file first, so that a slow client holds no transaction open.
    spool = tempfile.TemporaryFile()  # noqa: SIM115 (the reply closes it)
    workspace.export(spool)
    return JsonLines(_drained(spool))


def _drained(spool: IO[bytes]) -> Iterator[bytes]:
    with spool:
        spool.seek(0)
        yield from iter(partial(spool.read, 2**16), b"")
