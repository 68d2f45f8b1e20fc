"""The commands that connect slowwave to the program in which an agent runs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

from cyclopts import Parameter

from slowwave.hosts.registry import CONNECTORS
from slowwave.interfaces.cli.app import MANAGE, Json, Yes, app
from slowwave.interfaces.cli.output import bullets, confirm, remark, show, warn
from slowwave.results import ConnectResult
from slowwave.workspace import Workspace

Host = Annotated[str, Parameter(help=f"{' or '.join(CONNECTORS)}.")]
NoEditor = Annotated[bool, Parameter(help="Send no notes to the host's model, even if an earlier `connect` did.")]
NoConversations = Annotated[bool, Parameter(help="Read none of the host's conversations from now on.")]
NoService = Annotated[bool, Parameter(help="Install no user service to start slowwave after a reboot.")]
DryRun = Annotated[bool, Parameter(help="Show the steps, and change nothing.")]


@app.command(group=MANAGE)
def connect(
    host: Host,
    /,
    *,
    no_editor: NoEditor = False,
    no_conversations: NoConversations = False,
    no_service: NoService = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Find a host's agents, install its plugin, make its model the editor, and schedule their dreams."""
    _ask_and_do(
        partial(
            Workspace.connect, host, editor=not no_editor, conversations=not no_conversations, service=not no_service
        ),
        "connected",
        dry_run,
        yes,
        json,
    )


@app.command(group=MANAGE)
def disconnect(host: Host, /, *, dry_run: DryRun = False, yes: Yes = False, json: Json = False) -> None:
    """Put back what `connect` changed. The memories stay."""
    _ask_and_do(partial(Workspace.disconnect, host), "disconnected", dry_run, yes, json)


def _ask_and_do(verb: Callable[..., ConnectResult], state: str, dry_run: bool, yes: bool, json: bool) -> None:
    result = verb(dry_run=True)
    if result.steps and not dry_run:
        for line in bullets(result.steps):
            remark(line)
        told = result.warnings
        warn(told)
        confirm("Do this?", yes)
        result = verb()
        if not json:
            result = result.model_copy(update={"warnings": [each for each in result.warnings if each not in told]})
    show(result if dry_run else result.model_copy(update={"dry_run": False}), json, partial(_lines, state))


def _lines(state: str, result: ConnectResult) -> Iterator[str]:
    names = ", ".join(workspace.name for workspace in result.workspaces)
    outcome = f"{result.host} is {state}{f' (workspaces: {names})' * bool(names)}."
    if not result.steps:
        yield f"{outcome} There was nothing to do."
    elif result.dry_run:
        yield from bullets(result.steps)
        yield "Nothing was changed. Run it without --dry-run to do this."
    else:
        yield outcome
        yield from result.advice
        yield from (f"\n{each.text}" for each in result.news)
