"""What the verbs return. `--json` prints these same values."""

from datetime import date, datetime

from pydantic import BaseModel, ConfigDict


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


class Lesson(Result):
    """The owner's word on a memory, which also bears on those like it."""

    memory_id: str
    kind: str
    """rejected, reworded, pinned or approved."""
    at: datetime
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


class ChangeResult(Result):
    memory: Memory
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
