"""The commands with which a person overrules the policy."""

from slowwave.cli.app import DECIDE, DEFAULTS, Common, Id, app
from slowwave.cli.summaries import show_change


@app.command(group=DECIDE)
def pin(id: Id, /, *, common: Common = DEFAULTS) -> None:
    """Keep a memory from ever falling due, and give it room in MEMORY.md first."""
    show_change(common.workspace.pin(id), common.json)


@app.command(group=DECIDE)
def unpin(id: Id, /, *, common: Common = DEFAULTS) -> None:
    """Let a memory age again, from now."""
    show_change(common.workspace.unpin(id), common.json)


@app.command(group=DECIDE)
def archive(id: Id, /, *, common: Common = DEFAULTS) -> None:
    """Retire a memory until it is restored."""
    show_change(common.workspace.archive(id), common.json)


@app.command(group=DECIDE)
def restore(id: Id, /, *, common: Common = DEFAULTS) -> None:
    """Make a memory active again, for a new period."""
    show_change(common.workspace.restore(id), common.json)
