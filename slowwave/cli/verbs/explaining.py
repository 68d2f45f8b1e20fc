"""The commands that show why: for one memory, for the workspace, and for a policy."""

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
