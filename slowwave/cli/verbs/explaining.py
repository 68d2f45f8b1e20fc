"""The commands that show why: for one memory, for the workspace, and for a policy."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from slowwave.cli.app import DEFAULTS, LOOK, Common, app
from slowwave.cli.output import show


@app.command(group=LOOK)
def explain(
    id_or_text: Annotated[
        str,
        Parameter(allow_leading_hyphen=True, help="A memory's id or its first characters, some text, or NOTE:LINE."),
    ],
    /,
    *,
    common: Common = DEFAULTS,
) -> None:
    """Say why a memory is in MEMORY.md or not, or why a line was refused."""
    show(common.workspace.explain(id_or_text), common.json, lambda answer: answer.lines())


@app.command(group=LOOK)
def report(
    *,
    out: Annotated[Path | None, Parameter(help="By default memory/dreaming/slowwave/report.html.")] = None,
    common: Common = DEFAULTS,
) -> None:
    """Write an HTML page: what is in MEMORY.md and why, what changed, and what falls due."""
    show(common.workspace.report(out), common.json, lambda result: [f"Wrote {result.path}"])


@app.command(group=LOOK)
def replay(
    *,
    policy: Annotated[Path | None, Parameter(help="A file to use in place of slowwave.toml.")] = None,
    nights: Annotated[int, Parameter(help="How many of the latest nights, at most; 365 by default.")] = 365,
    common: Common = DEFAULTS,
) -> None:
    """Dream the workspace's history again, to measure a policy. Changes nothing."""
    show(common.workspace.replay(policy, nights=nights), common.json, lambda outcome: outcome.lines())
