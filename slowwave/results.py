"""What the verbs return. `--json` prints these same values."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Outcome = Literal["adopted", "junk", "retired", "secret", "forgotten"]


class Result(BaseModel):
    model_config = ConfigDict(frozen=True)


class Notice(Result):
    """A warning. Its code is stable; its message is for people."""

    code: str
    message: str


class Source(Result):
    path: str
    start_line: int
    end_line: int


class Memory(Result):
    id: str
    text: str
    status: str
    reason: str | None
    """Why it is quarantined or archived."""
    protected: bool
    promoted: bool
    pinned: bool
    recalls: int
    sightings: int
    helpful: int
    unhelpful: int
    confidence: float
    revision: int
    expires: date | None
    due_at: datetime | None
    successor_id: str | None
    """The memory that replaced, absorbed or superseded it."""
    set_aside: str | None
    sources: list[Source]
    suggested: bool = False
    """The latest dream was unsure of it, and left it to recalls, feedback or the owner."""
    voice: str | None = None
    """quote, paste, attribution or import, if it is someone else's words."""
    original: str | None = None
    """Its own words, if `text` is the editor's."""


class Lesson(Result):
    """The owner's word on a memory, which also bears on those like it."""

    memory_id: str
    kind: str
    """rejected, reworded, pinned or approved."""
    at: datetime
    text: str


class MovedPassage(Result):
    """Lines that left an index or an outgrown file, word for word."""

    id: str
    run_id: str
    reason: str
    text: str


class Verdict(Result):
    """The rule that keeps a memory out of MEMORY.md."""

    rule: str
    observed: float | str | None = None
    threshold: float | str | None = None
    unit: str = ""
    beaten_by: list[str] = []


class RankedMemory(Memory):
    score: float
    parts: dict[str, float]
    eligible: bool
    chosen: bool
    """Whether it would stand in MEMORY.md after a promotion now."""
    verdict: Verdict | None


class Decision(Result):
    memory_id: str
    action: str
    reason: str
    text: str
    successor_text: str | None = None
    """What the memory that supersedes it, or takes it in, says."""


class FailedPage(Result):
    id: int
    stage: str
    ids: list[str]
    """Memory ids; note paths for the ingest stage."""
    error: str
    command: str


class RunResult(Result):
    run_id: str | None
    """None when nothing was stored: in a dry run, and in a disabled workspace."""
    verb: str
    workspace: str
    status: str
    dry_run: bool = False
    cached: bool = False
    counts: dict[str, int]
    failed_pages: list[FailedPage] = []
    warnings: list[Notice] = []
    decisions: list[Decision] = []
    """A bounded sample; `counts` has the exact totals."""
    diff: str = ""
    """What a dry run would change in MEMORY.md."""
    report: str | None = None
    """The path of the report that was written."""


class RefusedEdit(Result):
    line: int
    reason: str


class EditResult(RunResult):
    refused: list[RefusedEdit] = []


class AskedMemory(Result):
    id: str
    text: str
    day: date
    headings: list[str]
    """Nearest first."""
    promoted: bool
    locked: bool
    """The owner has decided on it, so the editor may not."""


class EditRequest(Result):
    """What the editor is asked."""

    instructions: str
    hand_written: str
    memories: list[AskedMemory]


class RunRecord(Result):
    id: str
    verb: str
    status: str
    started_at: datetime
    finished_at: datetime | None
    counts: dict[str, int]
    warnings: list[Notice]
    error: str | None
    failed_pages: list[FailedPage]


class Failure(Result):
    line: int
    code: str
    message: str


class Written(Result):
    line: int
    outcome: str
    id: str


class InputResult(Result):
    """What `record` or `write` made of its input. The lists are bounded samples; `counts` is exact."""

    counts: dict[str, int]
    written: list[Written] = []
    failures: list[Failure] = []
    warnings: list[Notice] = []


class NoteResult(Result):
    path: str
    """As in a memory's `sources`."""
    counts: dict[str, int]
    """The statements that were staged and refused."""
    warnings: list[Notice]


class ChangeResult(Result):
    memory: Memory
    warnings: list[Notice] = []


class VerdictResult(Result):
    memories: list[Memory]
    alike: list[str] = []
    """The suggestions that the owner's lessons now rule out."""
    warnings: list[Notice] = []


class Finding(Result):
    code: str
    count: int
    message: str


class AuditResult(Result):
    counts: dict[str, int]
    findings: list[Finding]
    warnings: list[Notice] = []


class WorkspaceInfo(Result):
    name: str
    folder: str | None
    scheduled: bool


class Context(Result):
    text: str
    """For a prompt; empty while there is no entry."""
    memories: list[Memory]
    """Those of its entries, in their order."""


class Token(Result):
    id: str
    workspace: str | None
    """None for the operator's."""
    label: str
    created_at: datetime
    expires_at: datetime | None


class NewToken(Token):
    token: str
    """Shown this once."""


class AdoptedEntry(Result):
    line: int
    """In the earlier file."""
    outcome: Outcome
    text: str
    """Empty for a secret, and for what was forgotten."""


class ConnectResult(Result):
    host: str
    dry_run: bool
    workspaces: list[WorkspaceInfo]
    """As they are after the steps."""
    steps: list[str]
    """What was done, or would be. Empty if all was done before."""
    advice: list[str]
    """What is left to the owner."""
    warnings: list[Notice]


class AdoptResult(Result):
    run_id: str | None
    dry_run: bool
    file: str
    digest: str
    """Of the file as it was read. Give it to `adopt` to change nothing but what a dry run showed."""
    counts: dict[str, int]
    """Of entries, by their outcome."""
    entries: list[AdoptedEntry]
    characters_freed: int
    diff: str
    earlier_file: str | None
    """Where the file is kept as it was. None if there is nothing to adopt."""
    warnings: list[Notice]


class Place(Result):
    path: str
    line: int


class ForgetResult(Result):
    """It holds none of the text."""

    ids: list[str]
    """The memory, with its versions, restatements and merge inputs."""
    still_in: list[Place]
    """Lines of the user's own that hold the text. They were not edited."""
    related: list[str]
    """Memories that stay, though they quote the text or were merged from it."""
    warnings: list[Notice]


class TransferResult(Result):
    workspace: str
    counts: dict[str, int]
    """Rows, by table."""
    warnings: list[Notice]


class ScoredMemory(Memory):
    score: float
    """From 0 to 1: how well it answers the query."""
    doubted_by: list[str] = Field(default_factory=list)
    """Later memories that seem to correct it."""


class SearchResults(list[ScoredMemory]):
    """Best first. A plain list, which also has the search's `warnings`."""

    def __init__(self, matches: Iterable[ScoredMemory] = (), warnings: Iterable[Notice] = ()) -> None:
        super().__init__(matches)
        self.warnings = list(warnings)
