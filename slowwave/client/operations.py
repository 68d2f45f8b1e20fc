"""What each method of the clients asks of the server. Every method takes the workspace's name first."""

import time as clock
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any, Literal

from slowwave.client.operation import Operation
from slowwave.client.requests import Pause, Steps, as_text, error_for, fetch, fetch_all, read, send
from slowwave.errors import BusyError
from slowwave.results import (
    ChangeResult,
    Context,
    Conversation,
    DreamState,
    ForgetResult,
    InputResult,
    Memory,
    NewToken,
    Note,
    NoteResult,
    Notice,
    RunRecord,
    ScoredMemory,
    SearchResults,
    Storage,
    VerdictResult,
    WorkspaceInfo,
)

Metadata = Mapping[str, str | int | float | bool | None]
Bound = datetime | date | str | None

_POLL = Pause(0.5)


class Operations:
    @Operation
    def add_workspace(self, workspace: str, *, policy: Mapping[str, Any] | None = None) -> Steps[WorkspaceInfo]:
        """Create a workspace unless it exists, and set its policy if one is given. Needs an operator's token."""
        return fetch(WorkspaceInfo, "PUT", workspace, body={"policy": policy})

    @Operation
    def workspaces(self) -> Steps[list[WorkspaceInfo]]:
        """Return all workspaces, sorted by name. Needs an operator's token."""
        return fetch_all(list[WorkspaceInfo])

    @Operation
    def remove_workspace(self, workspace: str) -> Steps[WorkspaceInfo]:
        """Delete a workspace with all that it holds. Needs an operator's token."""
        return fetch(WorkspaceInfo, "DELETE", workspace)

    @Operation
    def create_token(self, workspace: str, *, label: str = "") -> Steps[NewToken]:
        """Create a token that can access only this workspace. Needs an operator's token."""
        return fetch(NewToken, "POST", workspace, "tokens", body={"label": label})

    @Operation
    def storage(self, workspace: str) -> Steps[Storage]:
        """Return how much of its quota the workspace uses."""
        return fetch(Storage, "GET", workspace, "storage")

    @Operation
    def remember(
        self,
        workspace: str,
        text: str,
        *,
        time: datetime | None = None,
        metadata: Metadata | None = None,
        expires: date | None = None,
        rationale: str = "stored by the application",
    ) -> Steps[str]:
        """Store one fact, and return its memory's id. If the fact is refused, this raises an error."""
        action = {"action": "create", "text": text, "rationale": rationale}
        options = {"time": time, "metadata": metadata, "expires": expires}
        result = yield from fetch(InputResult, "POST", workspace, "write", body=[{**action, **options}])
        for failure in result.failures:
            raise error_for(failure.code, f"The fact was not stored: {failure.message.partition(': ')[2]}")
        return result.written[0].id

    @Operation
    def write(self, workspace: str, actions: Iterable[Mapping[str, Any]]) -> Steps[InputResult]:
        """Apply up to 1,000 write actions. One that fails is listed in `failures`, and the others apply."""
        return fetch(InputResult, "POST", workspace, "write", body=list(actions))

    @Operation
    def messages(
        self,
        workspace: str,
        conversation: str,
        messages: Iterable[Mapping[str, Any]],
        *,
        metadata: Metadata | None = None,
    ) -> Steps[InputResult]:
        """Store up to 1,000 messages of a conversation. One that is sent again counts once."""
        body = {"conversation": conversation, "messages": list(messages), "metadata": metadata}
        return fetch(InputResult, "POST", workspace, "messages", body=body)

    @Operation
    def conversations(self, workspace: str) -> Steps[list[Conversation]]:
        """Return the stored conversations, latest first."""
        return fetch_all(list[Conversation], workspace, "conversations")

    @Operation
    def forget_conversation(self, workspace: str, conversation: str) -> Steps[ForgetResult]:
        """Delete a conversation for good, with the entries that were drawn from it."""
        return fetch(ForgetResult, "POST", workspace, "forget-conversation", body={"conversation": conversation})

    @Operation
    def put_note(self, workspace: str, name: str, text: str) -> Steps[NoteResult]:
        """Store or replace a Markdown note. A date in its name is the note's date."""
        return fetch(NoteResult, "PUT", workspace, "notes", name, body={"text": text})

    @Operation
    def note(self, workspace: str, name: str) -> Steps[Note]:
        """Return a note as it is stored, which is without its secrets and without what was forgotten."""
        return fetch(Note, "GET", workspace, "notes", name)

    @Operation
    def notes(self, workspace: str) -> Steps[list[str]]:
        """Return the names of the notes, sorted."""
        return fetch_all(list[str], workspace, "notes")

    @Operation
    def remove_note(self, workspace: str, name: str) -> Steps[NoteResult]:
        """Delete a note. What came from it leaves search and the context, unless pinned."""
        return fetch(NoteResult, "DELETE", workspace, "notes", name)

    @Operation
    def search(
        self,
        workspace: str,
        query: str,
        *,
        limit: int = 10,
        since: Bound = None,
        until: Bound = None,
        min_score: float | None = None,
        metadata: Metadata | None = None,
        archived: bool = False,
        record: bool = True,
    ) -> Steps[SearchResults]:
        """Return the best matches among the memories that pass the filters, as `Workspace.search` does."""
        options = {"limit": limit, "min_score": min_score, "archived": archived, "record": record}
        response = yield from send("GET", workspace, "search", query=query, **options, **_only(since, until, metadata))
        codes = response.headers.get_list("Slowwave-Warnings", split_commas=True)
        warnings = [Notice(code=code, message="The reference's list of warnings explains it.") for code in codes]
        return SearchResults(read(list[ScoredMemory], response), warnings)

    @Operation
    def memories(
        self,
        workspace: str,
        *,
        status: Literal["active", "quarantined", "archived"] | None = None,
        limit: int | None = None,
        since: Bound = None,
        until: Bound = None,
        metadata: Metadata | None = None,
    ) -> Steps[list[Memory]]:
        """Return the memories that pass the filters, oldest first, as `Workspace.list` does."""
        filters = _only(since, until, metadata)
        return fetch_all(list[Memory], workspace, "memories", limit=limit, status=status, **filters)

    @Operation
    def context(self, workspace: str, query: str | None = None, *, max_tokens: int | None = None) -> Steps[Context]:
        """Return the text for a prompt: the block, and then the other memories that bear on `query`."""
        return fetch(Context, "POST", workspace, "context", body={"query": query, "max_tokens": max_tokens})

    @Operation
    def feedback(
        self, workspace: str, id: str, kind: Literal["helpful", "unhelpful", "invalid"], *, event_id: str | None = None
    ) -> Steps[ChangeResult]:
        """Mark a memory helpful, unhelpful or invalid. With an `event_id`, a second delivery is harmless."""
        return fetch(ChangeResult, "POST", workspace, "feedback", body={"id": id, "kind": kind, "event_id": event_id})

    @Operation
    def reword(self, workspace: str, id: str, text: str) -> Steps[VerdictResult]:
        """Replace a memory's text with its owner's own words, and pin it."""
        return fetch(VerdictResult, "POST", workspace, "reword", body={"id": id, "text": text})

    @Operation
    def forget(self, workspace: str, id: str) -> Steps[ForgetResult]:
        """Remove a memory's text for good, from the stored notes and conversations too."""
        return fetch(ForgetResult, "POST", workspace, "forget", body={"id": id})

    @Operation
    def request_dream(self, workspace: str) -> Steps[DreamState]:
        """Queue a dream, and return at once."""
        return fetch(DreamState, "POST", workspace, "dream")

    @Operation
    def dream(self, workspace: str, *, timeout: float = 600) -> Steps[RunRecord]:
        """Queue a dream, wait for it to end, and return its record. After `timeout` seconds, raise BusyError."""
        deadline = clock.monotonic() + timeout
        queued = yield from fetch(DreamState, "POST", workspace, "dream")
        while queued.state != "idle":
            if clock.monotonic() >= deadline:
                raise BusyError(f"The dream is still {queued.state} after {timeout:g} seconds. It was not cancelled.")
            yield _POLL
            queued = yield from fetch(DreamState, "GET", workspace, "dream")
        if queued.error:
            raise error_for(queued.error.code, queued.error.message)
        runs = yield from fetch(list[RunRecord], "GET", workspace, "runs")
        for run in runs:
            if run.verb == "dream":
                return run
        raise error_for("bad_input", "No dream was recorded. Check that the workspace's policy leaves it enabled.")


def _only(since: Bound, until: Bound, metadata: Metadata | None) -> dict[str, Any]:
    """Return the query parameters for these filters."""
    pairs = {f"metadata.{key}": as_text(value) for key, value in (metadata or {}).items()}
    return {"since": since, "until": until, **pairs}
