"""The commands that start and stop the services, and show their health."""

import shlex
import signal
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from cyclopts import Parameter

from slowwave.errors import InputError
from slowwave.home import current_home
from slowwave.interfaces.cli.app import DEFAULTS, LOOK, SERVICES, Common, Json, app
from slowwave.interfaces.cli.output import remark, show
from slowwave.owner.health.status import Deployed, Status, WorkspaceStatus
from slowwave.services import autostart, user_service
from slowwave.services.foreground import take_over
from slowwave.settings import load_settings
from slowwave.store.sign_ins import LINK_MINUTES
from slowwave.text import counted
from slowwave.workspace import Workspace


@app.command(group=LOOK)
def status(
    *,
    all: Annotated[bool, Parameter(help="Every known workspace, wherever this is run.")] = False,
    fleet: Annotated[bool, Parameter(help="A fleet's queue, and only the workspaces that are late or failed.")] = False,
    check: Annotated[bool, Parameter(help="Exit 1 on any warning, for monitors.")] = False,
    common: Common = DEFAULTS,
) -> int:
    """Show the services, and how each workspace is doing."""
    of_many = Workspace.status_fleet if fleet else Workspace.status_all
    found = of_many(now=common.clock) if all or fleet else common.workspace.status()
    show(found, common.json, _status_lines)
    return int(check and bool(found.warnings))


@app.command(group=SERVICES)
def up(
    *,
    foreground: Annotated[bool, Parameter(help="Stay until stopped, for containers and supervisors.")] = False,
    json: Json = False,
) -> None:
    """Start the services, the HTTP server, and a runner that dreams for each added workspace on its schedule."""
    if not foreground:
        show(Workspace.up(), json, _status_lines)
        if service := user_service.installed(current_home()):
            service.start()  # `down` ended it, and it is what restarts a runner that dies.
        remark("They stay up until `slowwave down`.")
        return
    # A stop signal during start-up must also shut down cleanly.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            show(Workspace.up(), json, _status_lines)
            take_over(load_settings().home)
    finally:
        Workspace.down()


@app.command(name="autostart", group=SERVICES)
def autostart_(
    *, foreground: Annotated[bool, Parameter(help="Start in any case, and stay, as the user service does.")] = False
) -> None:
    """Start the services in the background if a reboot or a crash ended them, but not after `down`. For plugins."""
    (autostart.run_as_service if foreground else autostart.start_if_needed)(current_home())


@app.command(group=SERVICES)
def serve(
    *,
    port: Annotated[int | None, Parameter(help="By default `SLOWWAVE_SERVE_PORT`.")] = None,
    host: Annotated[str | None, Parameter(help="By default `SLOWWAVE_SERVE_HOST`, the loopback address.")] = None,
) -> None:
    """Serve the HTTP API and the review page, in the foreground."""
    from slowwave.interfaces.web import server

    server.serve(host, port)


@app.command(group=SERVICES)
def deploy(
    work_pool: Annotated[str | None, Parameter(help="A work pool that exists in Prefect.")] = None,
    /,
    *,
    database_secret: Annotated[str | None, Parameter(help="A Secret block that holds the database's URL.")] = None,
    local: Annotated[bool, Parameter(help="Hand the workspaces back to the runner of `slowwave up`.")] = False,
    fleet: Annotated[
        bool | None, Parameter(negative="--no-fleet", help="Use one schedule for all workspaces. This is remembered.")
    ] = None,
    json: Json = False,
) -> None:
    """Hand every added workspace to the workers of a Prefect work pool."""
    if bool(work_pool) == local:
        raise InputError("Give either a work pool's name or --local.")
    show(Workspace.deploy(work_pool, database_secret=database_secret, fleet=fleet), json, _deployed_lines)


@app.command(group=SERVICES)
def down(*, json: Json = False) -> None:
    """Let running pages finish, then stop the runner and the local servers."""
    stopped = Workspace.down()
    show(
        {"stopped": stopped}, json, lambda _: [f"Stopped: {', '.join(stopped)}." if stopped else "Nothing was running."]
    )


def _deployed_lines(deployed: Deployed) -> Iterator[str]:
    yield from deployed.deployments
    if deployed.work_pool:
        yield f"Start workers with `prefect worker start --pool {shlex.quote(deployed.work_pool)}`."
    else:
        yield "`slowwave up` runs them."


def _status_lines(status: Status) -> Iterator[str]:
    yield f"Database  {status.database_url}"
    yield f"Prefect   {status.ui_url}{'' if status.prefect_running else ' (not running)'}"
    if status.login and status.prefect_running:
        yield f"          {status.login}"
    yield f"Runner    {'running' if status.runner_running else 'not running'}"
    yield f"Server    {status.server_url or 'not running'}"
    if status.sign_in_url:
        yield f"Review    {status.sign_in_url}"
        yield f"          This link signs you in once, within {LINK_MINUTES} minutes. `slowwave up` prints another."
    if fleet := status.fleet:
        where = f" on the work pool {fleet.work_pool}" if fleet.work_pool else ""
        state = "switched off" if fleet.switched_off else f"{fleet.waiting:,} waiting, {fleet.failed:,} failed"
        yield f"Fleet     {counted(fleet.workspaces, 'workspace')}{where}: {state}"
    for workspace in status.workspaces:
        yield ""
        yield from _workspace_lines(workspace)
    if not (status.workspaces or status.fleet):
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
        unit = budget.unit.replace("chars", "characters")
        yield f"  Budget        {budget.used:,} of {budget.limit:,} {unit} ({budget.used / budget.limit:.0%})"
    yield f"  Memories      {', '.join(f'{count:,} {name}' for name, count in workspace.counts.items())}"
    if loop := workspace.connection:
        waiting = f"; {loop.recalls_waiting:,} for the next dream to count" if loop.recalls_waiting else ""
        yield f"  Connected to  {loop.host}"
        yield f"    Notes read      {loop.notes_read:,}"
        yield f"    Last recall     {_local(loop.last_recall) if loop.last_recall else 'none yet'}{waiting}"
        yield f"    Context loaded  {_local(loop.context_loaded) if loop.context_loaded else 'not yet'}"


def _next_run(workspace: WorkspaceStatus) -> str:
    if workspace.next_run:
        return _local(workspace.next_run) + (f", on the work pool {workspace.work_pool}" if workspace.work_pool else "")
    if workspace.switched_off and workspace.enabled:
        return "none; its schedule is switched off"
    return "none; `slowwave workspace add` schedules it" if workspace.enabled else "none; it is disabled"


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M %Z}"
