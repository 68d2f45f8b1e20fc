"""The values that the `Workspace` methods return. `--json` prints the same ones."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, computed_field

from slowwave import reasons

T = TypeVar("T")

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
    """Why the memory is quarantined or archived, or None if it is active."""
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
    """The id of the memory that replaced this one, or that it was merged into."""
    set_aside: str | None
    sources: list[Source]
    suggested: bool = False
    """Whether the latest dream was unsure of it, and left its promotion to recalls, feedback or the owner."""
    voice: str | None = None
    """For someone else's words, how they came in: quote, paste, attribution, import or quarantine, and in a
    conversation also `another person`, `the assistant's order`, or `the assistant's reply` to outside words. It is
    `outdated` if every note that has the line says that it is out of date."""
    original: str | None = None
    """The memory's own text, if the editor of release b9b91d3 reworded it."""
    section: str | None = None
    """The section of an entry that the editor wrote."""
    time: datetime | None = None
    """When it was last stated: the time of a write or a message, or the start of a note's day."""
    metadata: dict[str, str | int | float | bool | None] = {}
    """The metadata that it was written with. An entry has that of the lines that it cites."""
    conversation: str | None = None
    """For a passage of a turn, the id of its conversation."""
    speaker: str | None = None
    """For a passage of a turn, who said it: `owner`, `assistant` or `other`."""
    speaker_name: str | None = None
    """The speaker's name, if it is known. The text then starts with it."""

    @property
    def full_text(self) -> str:
        """The text after its section's name or its speaker, without which it may not say whom it is about."""
        about = self.section or (self.speaker and not self.speaker_name and self.speaker.capitalize())
        return f"{about}: {self.text}" if about else self.text


class Conversation(Result):
    id: str
    """The id that the application or the host gave it, or the path of the note that holds it."""
    source: str
    """Where it came from: `posted`, `host` or `note`."""
    passages: int
    first_day: date
    last_day: date


class Lesson(Result):
    """A decision by the owner on one memory, which also affects the scores of similar ones."""

    memory_id: str
    kind: str
    """What the owner did: rejected, reworded, pinned or approved."""
    at: datetime
    text: str


class MovedPassage(Result):
    """Lines that were moved, word for word, out of an index or a memory file that had grown too large."""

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

    @property
    def why(self) -> str:
        """The verdict as a sentence."""
        return reasons.of_rule(self.rule, self.observed, self.threshold)


class Recorded(Result):
    """Something that was done to a memory, with the reason that its history stores."""

    action: str
    reason: str
    """The record, such as `stale` or `budget: 147 against 28`."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def why(self) -> str:
        """The reason as a sentence."""
        return reasons.of_record(self.reason)


class RankedMemory(Memory):
    score: float
    parts: dict[str, float]
    eligible: bool
    chosen: bool
    """Whether it would be in MEMORY.md after a promotion now."""
    verdict: Verdict | None


class Decision(Recorded):
    memory_id: str
    text: str
    successor_text: str | None = None
    """The text of the memory that superseded this one, or that it was merged into."""


class FailedPage(Result):
    id: int
    stage: str
    ids: list[str]
    """The ids of the page's memories, or the paths of its notes in the ingest stage."""
    error: str
    command: str


class RunResult(Result):
    run_id: str | None
    """The run's id, or None if nothing was stored, as in a dry run or a disabled workspace."""
    verb: str
    workspace: str
    status: str
    dry_run: bool = False
    cached: bool = False
    counts: dict[str, int]
    failed_pages: list[FailedPage] = []
    warnings: list[Notice] = []
    decisions: list[Decision] = []
    """A sample of the run's decisions. `counts` has the exact totals."""
    diff: str = ""
    """A diff of what a dry run would change in MEMORY.md."""
    report: str | None = None
    """The path of the report that was written."""


class RefusedEdit(Result):
    line: int
    reason: str


class EditResult(RunResult):
    refused: list[RefusedEdit] = []


Omittable = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""A field that is left out of the JSON while it is None, since every character of a request costs tokens."""


class ShownEntry(Result):
    """A present entry, as a request to write shows it."""

    id: str
    section: str
    text: str
    locked: bool
    """The owner has pinned, kept or reworded it, so no answer may touch it."""
    day: Omittable[date] = None
    """The day of the latest line that it cites. It is left out if the request has notes, and none is older."""
    until: Omittable[date] = None
    in_file: Omittable[bool] = None
    """False if it is stored, but found no room in the file."""
    doubt: Omittable[str] = None
    """Why it is asked about again."""


class ShownNote(Result):
    path: str
    day: date
    lines: dict[str, str]
    """The lines by their keys, which are unique within the request."""


class ShownRoom(Result):
    chars: int
    """The characters that the file has for entries and their headings."""
    needed: int
    """The characters that all present entries would take."""


class RefusedEntry(Result):
    """An entry that failed a check, and gets one more try."""

    section: str
    text: str
    cites: list[str]
    replaces: Omittable[list[str]] = None
    kind: Omittable[str] = None
    importance: Omittable[int] = None
    until: Omittable[date] = None
    reason: str


class CheckItem(Result):
    id: str
    section: str
    text: str
    until: Omittable[date] = None
    sources: list[str]


class EditRequest(Result):
    """What the editor is asked. A request to write has `known`, `entries` and `notes`, and one to check has `items`."""

    task: Literal["write", "check", "none"]
    """It is `none` when nothing is left to ask."""
    instructions: str
    known: Omittable[str] = None
    """The text of the other files that the agent loads."""
    room: Omittable[ShownRoom] = None
    entries: Omittable[list[ShownEntry]] = None
    rejected: Omittable[list[str]] = None
    """What the owner has turned down, each after the name of its section."""
    review: Omittable[list[str]] = None
    """The sections whose subject has not come up for months."""
    refused: Omittable[list[RefusedEntry]] = None
    notes: Omittable[list[ShownNote]] = None
    items: Omittable[list[CheckItem]] = None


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


class DreamState(Result):
    state: Literal["waiting", "running", "idle"]
    """Where the workspace's dream stands in the queue. `runs` has its outcome, and dreams that were never queued."""
    error: Notice | None = None
    """Why the latest queued dream could not be carried out."""


class Failure(Result):
    line: int
    code: str
    message: str


class Written(Result):
    line: int
    outcome: str
    id: str


class InputResult(Result):
    """The outcome of a `record` or `write`. The lists are samples of limited size, and `counts` is exact."""

    counts: dict[str, int]
    written: list[Written] = []
    failures: list[Failure] = []
    warnings: list[Notice] = []


class Note(Result):
    name: str
    text: str
    """The text as it is stored, which is without its secrets and without what was forgotten."""


class Storage(Result):
    used_bytes: int
    quota_bytes: int


class NoteResult(Result):
    path: str
    """The note's path, as it appears in a memory's `sources`."""
    counts: dict[str, int]
    """How many statements became new memories (`staged`), and how many were `refused`."""
    warnings: list[Notice]


class ChangeResult(Result):
    memory: Memory
    warnings: list[Notice] = []


class VerdictResult(Result):
    memories: list[Memory]
    alike: list[str] = []
    """The ids of the suggestions that are now ruled out, because they resemble what the owner rejected."""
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
    """The text to put in an agent's prompt. It is empty if there are no entries and nothing bears on the query."""
    memories: list[Memory]
    """The memories behind the lines of `text`, in the same order."""


class Token(Result):
    id: str
    workspace: str | None
    """The workspace that the token can access, or None for an operator's token, which can access all."""
    label: str
    created_at: datetime
    expires_at: datetime | None


class NewToken(Token):
    token: str
    """The secret token itself, which is shown only this once."""


class AdoptedEntry(Result):
    line: int
    """The entry's line number in the file as it was before adoption."""
    outcome: Outcome
    text: str
    """The entry's text, or an empty string if it is a secret or was forgotten."""


class News(Result):
    """What the owner has not been told yet. It holds no secret and no held line, so it may go into a chat."""

    text: str
    """A few lines for the owner. It is empty if there is nothing to tell."""
    through: int
    """Where this news ends. Pass it to `mark_told` once the text has been delivered."""
    added: int
    changed: int
    removed: int
    waiting: int
    """The proposals and suggestions that wait for the owner."""
    failed: bool
    """Whether the text tells of a failure or an overdue dream."""
    url: str | None
    """The address of the review page, while the HTTP server runs. It signs nobody in."""


class ConnectResult(Result):
    host: str
    dry_run: bool
    workspaces: list[WorkspaceInfo]
    """The host's workspaces, as they are after the steps."""
    steps: list[str]
    """What was done, or would be in a dry run. It is empty if everything was already set up."""
    advice: list[str]
    """What the owner still has to do."""
    news: list[News] = []
    """What the first dreams did, for each workspace that has something to tell."""
    warnings: list[Notice]


class AdoptResult(Result):
    run_id: str | None
    dry_run: bool
    file: str
    digest: str
    """A hash of the file as it was read. Pass it to `adopt` to apply exactly what a dry run showed."""
    counts: dict[str, int]
    """The number of entries with each outcome."""
    entries: list[AdoptedEntry]
    characters_freed: int
    diff: str
    earlier_file: str | None
    """The path of the backup of the original file, or None if there is nothing to adopt."""
    warnings: list[Notice]


class Place(Result):
    path: str
    line: int


class ForgetResult(Result):
    """The outcome of `forget`. It contains none of the forgotten text."""

    ids: list[str]
    """The ids of all that was deleted: the memory, its earlier versions, its duplicates and its merge inputs."""
    still_in: list[Place]
    """The lines in the user's own files that still contain the text. They were not edited."""
    related: list[str]
    """The ids of the memories that remain, though they quote the text or were merged from it."""
    warnings: list[Notice]


class TransferResult(Result):
    workspace: str
    counts: dict[str, int]
    """The number of rows exported or imported, by table."""
    warnings: list[Notice]


class BackupResult(Result):
    file: str
    workspaces: list[WorkspaceInfo]
    """The workspaces that were backed up, or restored."""
    warnings: list[Notice]


class UninstallResult(Result):
    dry_run: bool
    steps: list[str]
    """What was done, or would be in a dry run."""
    kept: list[str]
    """What stays on the machine, each as a sentence."""
    warnings: list[Notice]


class ScoredMemory(Memory):
    score: float
    """How well the memory matches the query, from 0 to 1."""
    doubted_by: list[str] = Field(default_factory=list)
    """The ids of later memories that seem to correct this one."""
    old: bool = False
    """Whether it had been archived for disuse, or its note says that it is out of date."""


class SearchResults(list[ScoredMemory]):
    """A plain list of search results, best first, which also has the search's `warnings`."""

    def __init__(self, matches: Iterable[ScoredMemory] = (), warnings: Iterable[Notice] = ()) -> None:
        super().__init__(matches)
        self.warnings = list(warnings)
