"""The commands about services and health."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from cyclopts import Parameter

from slowwave.api.workspace import Workspace
from slowwave.cli.app import DEFAULTS, LOOK, SERVICES, Common, Json, app
from slowwave.cli.output import show
from slowwave.health.status import Status, WorkspaceStatus


@app.command(group=LOOK)
def status(
    *,
    all: Annotated[bool, Parameter(help="Every known workspace, wherever this is run.")] = False,
    check: Annotated[bool, Parameter(help="Exit 1 on any warning, for monitors.")] = False,
    common: Common = DEFAULTS,
) -> int:
    """Show the services, and how each workspace is doing."""
    found = Workspace.status_all(now=common.clock) if all else common.workspace.status()
    show(found, common.json, _status_lines)
    return int(check and bool(found.warnings))


@app.command(group=SERVICES)
def down(*, json: Json = False) -> None:
    """Let running pages finish, then stop the runner and the local servers."""
    stopped = Workspace.down()
    show(
        {"stopped": stopped}, json, lambda _: [f"Stopped: {', '.join(stopped)}." if stopped else "Nothing was running."]
    )


def _status_lines(status: Status) -> Iterator[str]:
    yield f"Database  {status.database_url}"
    yield f"Prefect   {status.ui_url}{'' if status.prefect_running else ' (not running)'}"
    if status.login and status.prefect_running:
        yield f"          {status.login}"
    yield f"Runner    {'running' if status.runner_running else 'not running'}"
    for workspace in status.workspaces:
        yield ""
        yield from _workspace_lines(workspace)
    if not status.workspaces:
        yield "\nNo workspaces yet. `slowwave workspace add NAME FOLDER` adds one."


def _workspace_lines(workspace: WorkspaceStatus) -> Iterator[str]:
    yield f"{workspace.name} ({workspace.folder or 'no folder'})"
    if workspace.enabled is None:
        yield "  Its policy cannot be read."
        return
    yield f"  Last success  {_local(workspace.last_success) if workspace.last_success else 'never'}"
    yield f"  Next run      {_next_run(workspace)}"
    yield f"  Failed pages  {len(workspace.failed_pages):,}"
    if budget := workspace.budget:
        yield f"  Budget        {budget.used:,} of {budget.limit:,} characters ({budget.used / budget.limit:.0%})"
    yield f"  Memories      {', '.join(f'{count:,} {name}' for name, count in workspace.counts.items())}"


def _next_run(workspace: WorkspaceStatus) -> str:
    if workspace.next_run:
        return _local(workspace.next_run) + (f", on the work pool {workspace.work_pool}" if workspace.work_pool else "")
    return "none; `slowwave workspace add` schedules it" if workspace.enabled else "none; it is disabled"


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M %Z}"
