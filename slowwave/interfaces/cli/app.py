"""The Cyclopts application, and the options that its commands share."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from cyclopts import App, Group, Parameter

from slowwave.errors import InputError
from slowwave.workspace import Workspace

app = App(
    name="slowwave",
    help="Nightly upkeep of an AI agent's long-term memory. Start with `slowwave demo`.",
    default_parameter=Parameter(negative=(), show_default=False),
)

RUN, EVIDENCE, LOOK, DECIDE, MANAGE, SERVICES = (
    Group(name, sort_key=position)
    for position, name in enumerate(["Run", "Write and record", "Look", "Decide by hand", "Manage", "Services"])
)

Json = Annotated[bool, Parameter(name="--json", help="Print one JSON value on stdout, and all else on stderr.")]
Yes = Annotated[bool, Parameter(name=["--yes", "-y"], help="Do not ask first.")]
File = Annotated[str, Parameter(allow_leading_hyphen=True, help="A JSON Lines file, or - for stdin.")]
Id = Annotated[str, Parameter(help="A memory's id, or its first characters.")]
Since = Annotated[str | None, Parameter(help="Only what was stated at or after this ISO time or day.")]
Until = Annotated[str | None, Parameter(help="Only what was stated at or before this ISO time or day.")]
Metadata = Annotated[
    dict[str, str] | None, Parameter(help="Only what has this metadata, given as `--metadata.KEY=VALUE`.")
]


@Parameter(name="*", group="Workspace")
@dataclass(frozen=True, kw_only=True)
class Common:
    name_or_folder: Annotated[
        str,
        Parameter(name=["--workspace", "-w"], help="A workspace's name or folder; by default the current folder."),
    ] = "."
    json: Json = False
    now: Annotated[
        str | None,
        Parameter(help="Act as if it were this ISO time. Without an offset it is in the workspace's zone."),
    ] = None

    @property
    def clock(self) -> datetime | None:
        return parse_time(self.now, "--now")

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.name_or_folder, now=self.clock)


DEFAULTS = Common()


def parse_time(text: str | None, option: str) -> datetime | None:
    if text is None:
        return None
    fault = InputError(f"{option} {text!r} is not a time between 1970 and 3000. Write it as 2026-03-02T09:00:00Z.")
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise fault from None
    if not 1970 <= time.year <= 3000:
        raise fault
    return time
