"""The commands that bring in writes and evidence."""

from typing import Annotated

from cyclopts import Parameter

from slowwave.cli.app import DEFAULTS, EVIDENCE, Common, File, Id, app, parse_time
from slowwave.cli.summaries import show_change, show_input
from slowwave.evidence.events import Feedback


@app.command(group=EVIDENCE)
def record(file: File, /, *, common: Common = DEFAULTS) -> int:
    """Count an agent's searches and feedback."""
    return show_input(common.workspace.record(file), common.json)


@app.command(group=EVIDENCE)
def write(file: File, /, *, common: Common = DEFAULTS) -> int:
    """Create, update, merge and archive memories."""
    return show_input(common.workspace.write(file), common.json)


@app.command(group=EVIDENCE)
def feedback(
    id: Id,
    kind: Annotated[Feedback, Parameter(help="`invalid` retires it until a `restore`.")],
    /,
    *,
    event_id: Annotated[str | None, Parameter(help="Makes a second delivery harmless.")] = None,
    time: Annotated[str | None, Parameter(help="When it was given, if not now.")] = None,
    common: Common = DEFAULTS,
) -> None:
    """Mark a memory helpful, unhelpful or invalid."""
    show_change(common.workspace.feedback(id, kind, event_id=event_id, time=parse_time(time, "--time")), common.json)
