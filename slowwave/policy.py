"""A workspace's settings, from `slowwave.toml` in its folder.

Every key is optional, and an unknown one is an error. The agent can write that file, so nothing here may name a network
address or code to run. A workspace without a folder has a stored policy, laid over the setting `default_policy`. It
takes no `notes`, `layout`, `promotion.target` or `promotion.loaded_beside`, and only that setting may give it
`promotion.exclude_patterns`.
"""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import regex
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from tzlocal import get_localzone_name

from slowwave import cron
from slowwave.errors import InputError
from slowwave.files import decode, name_on_disk, read_bytes
from slowwave.hosts import registry
from slowwave.text import printable
from slowwave.validation import explain_faults

FILE_NAME = "slowwave.toml"
JUDGE_CHARS = 3000
"""The most that the judge fills by default. Further down its ranking, most lines are not worth having."""
EDITOR_CHARS = 6000
"""The most that the editor's entries fill by default. `benchmarks.exam` compares sizes."""
DEFAULT_CAPS = {"judge_chars": JUDGE_CHARS, "editor_chars": EDITOR_CHARS}
"""These keys go with a budget that is a host's limit, since that is no choice of the owner's."""
MOVED_NOTE = "moved-by-slowwave.md"
"""The note, in the notes folder, that receives text moved out of the memory file. `fragments.sql` repeats the name."""
DISABLED = f"The workspace is disabled, so nothing was read or stored. Set enabled = true in {FILE_NAME}."
PATH_KEYS: dict[str, Any] = {"layout": True, "notes": True, "promotion": {"target", "loaded_beside"}}
"""The policy keys that name paths, and so apply only to a workspace with a folder."""


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; use a name such as 'Europe/Madrid'") from None
    return name


def _cron(expression: str) -> str:
    try:
        cron.for_prefect(expression)
    except ValueError as error:
        raise ValueError(f"{error} in {expression!r}; use five cron fields such as '0 3 * * *'") from None
    return expression


def _inside(path: str) -> str:
    relative = PurePosixPath(path)
    if relative.is_absolute() or ".." in relative.parts or printable(path) != path:
        raise ValueError(f"{path!r} leaves the workspace; give a path inside it, without '..'")
    return str(relative)


def _named(path: str) -> str:
    if not path.strip():
        raise ValueError("it is empty; name a folder, or write '.' to read the whole workspace")
    return path


def _markdown(path: str) -> str:
    if not path.lower().endswith(".md"):
        raise ValueError(f"{path!r} is not a Markdown file; name one that ends in '.md'")
    return path


def _pattern(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression ({error}); put \\ before a literal sign") from None
    return pattern


Words = Annotated[str, Field(min_length=1)]
Positive = Annotated[int, Field(gt=0, le=10**9)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Days = Annotated[int, Field(gt=0, le=3650)]
Seconds = Annotated[float, Field(ge=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Notes(Section):
    folder: Annotated[str, AfterValidator(_named), AfterValidator(_inside)] = "memory"
    """A folder inside the workspace, or `.` for all of it. Its `.md` and `.markdown` files are read at any depth and
    through links, except for dot names, `node_modules`, `site-packages`, the target and `dreaming/`."""
    exclude: list[str] = []
    """Patterns such as `drafts`, `*/drafts` or `*-old.md`, matched against the whole path of each file and folder, from
    the notes folder and from the workspace. Case matters, and `*` also matches `/`. A note that is excluded after it
    was read leaves search and the block, except for what you pinned."""


class Conversations(Section):
    read: bool = True
    """If false, dreams read none of the host's conversations for this workspace. Otherwise they do so once `connect`
    has asked you. Messages that you post are always taken."""
    days_back: Days = 30
    """A host's turn is read only if it is at most this many days old."""
    max_per_run: Positive = 20_000
    """A run starts no new page of a host's turns once it has stored this many passages. That also bounds how many it
    has to embed. The next run goes on."""


class Promotion(Section):
    target: Annotated[str, AfterValidator(_inside), AfterValidator(_markdown)] = "MEMORY.md"
    """The `.md` file that holds the block. An existing `memory.md` serves for `MEMORY.md`. Like the notes folder, it
    must be inside the workspace, and only the default may be a link to elsewhere."""
    loaded_beside: list[Annotated[str, AfterValidator(_inside), AfterValidator(_markdown)]] = []
    """Files that the agent always loads, besides usual ones such as `USER.md` and `AGENTS.md`. They are only read, and
    use none of the budget. No entry repeats a line of theirs, and a memory that contradicts one causes a warning."""
    risk_trust: bool = False
    """If true, dreams write to a `MEMORY.md` that the host will then stop loading after the agent's next edit."""
    budget_chars: Positive = 10_000
    """The most characters in the target, with your text and the markers. Entries are demoted until it fits."""
    budget_lines: Positive | None = None
    """The most lines in the target, including blank ones. All budgets apply at once."""
    budget_bytes: Positive | None = None
    """The most bytes of UTF-8 in the target."""
    judge_chars: Positive | None = None
    """The most characters in a block that the judge fills without an editor, not counting lines that you chose. By
    default it is 3,000 if you set no budget, and otherwise only the budget applies."""
    editor_chars: Positive | None = None
    """The most characters that the editor's entries and their headings fill. By default it is 6,000 if you set no
    budget, and otherwise only the budget applies."""
    max_per_run: Count = 100
    """The most new entries in one run. The rest wait, and no entry is demoted to make room for them."""
    min_recalls: Count = 0
    """How many times searches must have returned a memory before it can be promoted."""
    min_unique_queries: Count = 0
    """How many different queries must have returned a memory before it can be promoted."""
    min_probability: Annotated[float, Field(ge=0, le=1)] = 0.6
    """The probability that the judge must give a memory to promote it. Higher means less junk, and fewer facts."""
    judge_written: bool = False
    """Whether memories from `write` and `remember` must pass the judge too."""
    exclude_headings: list[Words] = []
    """Lines under a heading that contains one of these stay searchable, but need a pin or approval to be promoted."""
    exclude_patterns: list[Annotated[Words, AfterValidator(_pattern)]] = []
    """A line that matches one of these regular expressions, in any letter case, is excluded in the same way."""

    @property
    def has_budget(self) -> bool:
        return not self.model_fields_set.isdisjoint({"budget_chars", "budget_lines", "budget_bytes"})

    @property
    def judge_cap(self) -> int | None:
        return self.judge_chars or (None if self.has_budget else JUDGE_CHARS)

    @property
    def editor_cap(self) -> int | None:
        return self.editor_chars or (None if self.has_budget else EDITOR_CHARS)


class Retention(Section):
    half_life_days: Days = 60
    """How fast an unused memory fades. It is archived after three half-lives."""
    grace_days: Days = 30
    """How many days a memory stays in quarantine before it is archived."""
    max_per_run: Count = 10_000
    """The most memories that one run archives. The next run starts where this one stopped."""
    max_seconds: Seconds = 600
    """A sweep starts no new page after this many seconds."""


class Evidence(Section):
    receipt_days: Days = 90
    """For how many days a repeated event or action is recognised as a duplicate. An older event is refused; raise
    this, or give `--now`, to load older history."""
    max_receipts: Positive = 1_000_000
    """The most receipts (records of delivered events) to keep. A sweep deletes the oldest beyond this number."""


class Embedding(Section):
    max_seconds: Seconds = 3600
    """A run starts no new page of embeddings after this many seconds."""


class Consolidation(Section):
    editor_chars: Positive | None = None
    """The most characters that the editor's entries and their headings fill. By default it is 6,000 if you set no
    budget, and otherwise only the budget applies."""
    max_per_run: Count = 1000
    """The most memories that one run merges or supersedes."""
    max_seconds: Seconds = 600
    """A run starts no new page of comparisons after this many seconds."""


class Tidy(Section):
    automatic: bool = False
    """If true, a dream itself moves passages out of an index or an outgrown file, and lists files in the index.
    Otherwise only `apply` and `review` do."""


class Report(Section):
    mode: Literal["private", "separate", "inline", "both", "none"] = "private"
    """Where the report of a day's dreams goes. `private` is `.slowwave-reports/DAY.md`, which hosts do not search and
    Git ignores. `separate` is `memory/dreaming/slowwave/DAY.md`, `inline` is a block in today's note if that exists,
    and `both` is those two. There the agent can find the lines that were held back.
    A report has exact totals, and up to 100 decisions of each kind."""


class History(Section):
    keep_days: Days = 365
    """For how many days history is kept. Each dream deletes older runs, decisions, dated reports and Prefect flow
    runs, so `undo` and `explain` reach no further back. The last completed dream, runs with failed pages and inline
    reports stay."""


class Storage(Section):
    quota_megabytes: Annotated[float, Field(gt=0, le=1e9)] = 500
    """How much the workspace may hold before writes, notes and messages that are sent to it are refused. A memory
    counts as its text and 4,000 bytes, so the default has room for about 110,000. What is read from files and a
    host's logs does not count."""


class Policy(Section):
    version: Literal[1] = 1
    """The version of this format."""
    enabled: bool = True
    """If false, no note is read, nothing is stored, and the scheduled dream is paused."""
    review: bool = False
    """If true, `dream`, `repair`, `promote` and `sweep` only propose their changes, each replacing its earlier
    proposals, and `retry` refuses a page that would decide anything."""
    timezone: Annotated[str, AfterValidator(_known_zone)] = Field(default_factory=lambda: get_localzone_name() or "UTC")
    """The zone of the schedule and of the workspace's days, such as `Europe/Madrid`. By default the machine's."""
    schedule: Annotated[str, AfterValidator(_cron)] = "0 3 * * *"
    """When the dream runs, as five cron fields, read as Debian's cron does. `L` is allowed only as the day with any
    weekday, and `#1` to `#4` only on one weekday with any day. `W`, seconds and days that never come are refused."""
    layout: registry.Layout | None = None
    """How the folder is arranged; by default this is detected. A host's name stands for its auto memory: the notes are
    the files beside `MEMORY.md`, the block goes to `.slowwave/context.md` with a budget of 4,000 characters, and no
    report is written."""
    notes: Notes = Notes()
    conversations: Conversations = Conversations()
    promotion: Promotion = Promotion()
    retention: Retention = Retention()
    evidence: Evidence = Evidence()
    embedding: Embedding = Embedding()
    consolidation: Consolidation = Consolidation()
    tidy: Tidy = Tidy()
    report: Report = Report()
    history: History = History()
    storage: Storage = Storage()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def require_enabled(self) -> None:
        if not self.enabled:
            raise InputError(DISABLED)


def load_policy(folder: Path) -> Policy:
    """Load the folder's policy file, or the default policy if it has none."""
    policy = parse_policy(read_bytes(folder / FILE_NAME) or b"", folder / FILE_NAME)
    _refuse_escapes(policy, folder)
    own = policy.model_dump(exclude_unset=True)
    if keys := registry.keys_for_layout(folder, own, policy.notes.folder, policy.promotion.target):
        if keys["promotion"]["budget_chars"] == registry.LAYOUT_CHARS:  # That budget is the host's, not the owner's.
            keys["promotion"] = DEFAULT_CAPS | keys["promotion"]
        return Policy.model_validate(keys)
    # Use an existing `memory.md` as the target, instead of creating a `MEMORY.md` beside it.
    promotion = policy.promotion.model_copy(update={"target": name_on_disk(folder, policy.promotion.target)})
    return policy.model_copy(update={"promotion": promotion})


def stored_policy(defaults: Mapping[str, Any], own: Mapping[str, Any]) -> Policy:
    """Build the policy of a workspace without a folder, laying its `own` keys (untrusted) over the defaults."""
    _refuse_unstorable(own)
    merged = {**defaults, **own}
    for key in defaults.keys() & own.keys():
        if isinstance(defaults[key], dict) and isinstance(own[key], dict):
            merged[key] = defaults[key] | own[key]
    try:
        policy = Policy.model_validate(merged)
    except ValidationError as error:
        faults = "; ".join(fault for _, fault in explain_faults(error, Policy))
        where = ", here or in the setting default_policy" if defaults else ""
        raise InputError(f"Bad policy: {faults}. Correct or remove the key{where}; every key is optional.") from None
    if any(policy.model_dump(include=PATH_KEYS, exclude_defaults=True).values()):
        raise InputError(
            "A workspace without a folder has no paths. "
            "Remove 'notes', 'layout', 'promotion.target' and 'promotion.loaded_beside'."
        )
    return policy


def _refuse_unstorable(own: Mapping[str, Any]) -> None:
    # Refuse patterns before compiling any, since compiling alone can take gigabytes and has no time limit.
    if isinstance(promotion := own.get("promotion"), dict) and promotion.get("exclude_patterns"):
        raise InputError(
            "A stored policy takes no 'promotion.exclude_patterns'. Use 'promotion.exclude_headings', "
            "or put the patterns in the setting default_policy."
        )
    try:
        is_plain = b"\\u0000" not in json.dumps(own, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, TypeError):
        is_plain = False
    if not is_plain:
        raise InputError("The policy holds a value that is neither plain text nor a finite number. Correct it.")


def read_policy(path: Path) -> Policy:
    """Read a policy from a file that the user names. The file must exist."""
    if (content := read_bytes(path) if path.is_file() else None) is None:
        raise InputError(f"There is no policy file at {path}. Name a file in the form of {FILE_NAME}.")
    return parse_policy(content, path)


def parse_policy(content: bytes, path: Path) -> Policy:
    text = decode(content, path).removeprefix("\ufeff")
    try:
        return Policy.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        place = str(error).replace("end of document", f"line {len(text.splitlines())}")
        raise InputError(
            f'{path} is not valid TOML: {place}. Write that line as key = "text", key = 123 or [section], '
            "with straight quotes and ordinary spaces."
        ) from None
    except ValidationError as error:
        faults = [f"{path}, line {_line_of(key, text)}: {fault}." for key, fault in explain_faults(error, Policy)]
        raise InputError("\n".join([*faults, "Correct or remove the key; every key is optional."])) from None


def _refuse_escapes(policy: Policy, folder: Path) -> None:
    """Raise InputError if a policy path links outside the workspace. Only the two default paths may do so."""
    chosen = {policy.notes.folder, policy.promotion.target, *policy.promotion.loaded_beside}
    for path in sorted(chosen - {Notes().folder, Promotion().target}):
        ends = (os.path.realpath(folder / name) for name in (path, name_on_disk(folder, path)))
        if not all(Path(end).is_relative_to(folder.resolve()) for end in ends):
            raise InputError(
                f"{folder / FILE_NAME}: {path!r} is a link that leads out of the workspace. Name a path inside it."
            )


def _line_of(key: str, text: str) -> int:
    """Return the line number of a dotted key in TOML text, since tomllib keeps no positions."""
    position = 0
    for part in key.split("."):
        pattern = re.compile(rf"(?m)(?:^|[.{{,])[ \t\[\"']*{re.escape(part)}[\"' \t]*[=\].]")
        if found := pattern.search(text, position):
            position = found.end() - 1
    return text.count("\n", 0, position) + 1
