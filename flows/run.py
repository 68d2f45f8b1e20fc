"""What every flow does around its chain: open the workspace, run the tasks, and end in the right state."""

import logging
from contextlib import suppress
from datetime import datetime
from typing import cast
from uuid import UUID

from prefect import get_client
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed

from slowwave.chain import Chain
from slowwave.dream import open_dream
from slowwave.errors import NotFoundError, RunFailedError, SlowwaveError
from slowwave.owner.health.checks import failed_result, health_warnings
from slowwave.results import RunResult
from slowwave.scheduling.prefect.history import clear_artifacts
from slowwave.scheduling.prefect.labels import label_flow_run, untagged_tasks
from slowwave.scheduling.prefect.notifications import conclude
from slowwave.scheduling.prefect.privacy import WithheldError, allows_text, discreet, where_to_read
from slowwave.scheduling.prefect.switches import hiding_pauses, is_deployed, leave_if_paused, reason_to_skip
from slowwave.scheduling.quiet import whole_dream
from slowwave.scheduling.sigterm import finishing_the_page
from slowwave.settings import Settings, load_settings
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.runs.history import record_failed_start
from slowwave.store.runs.stage import Options, check_parameters
from slowwave.store.store import Store
from slowwave.tasks.dry_runs import cached_dry_run
from slowwave.tasks.link import PrefectRun
from slowwave.text import counted, printable

_NAMES_SHOWN = 10


def run_chain(
    chain: Chain, workspace: str, options: Options, now: datetime | None, dry_run: bool = False, refresh: bool = False
) -> RunResult:
    """Run a chain as the current flow run. If pages failed, the flow fails, but only after the last link."""
    for logger in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(logger).addFilter(_without_traceback)
    settings = load_settings()
    try:
        if not dry_run:
            return _real_run(chain, workspace, options, now, settings)
        workspace = _checked(workspace, options, now)
        _clear_earlier_attempt()
        return _end_state(cached_dry_run(chain, workspace, options, now, refresh=refresh), settings)
    except SlowwaveError as error:  # It names cause and remedy, so needs no traceback. Prefect still raises it.
        return cast(RunResult, Failed(message=str(error), data=error))


def _real_run(chain: Chain, workspace: str, options: Options, now: datetime | None, settings: Settings) -> RunResult:
    session = None
    try:
        workspace = _checked(workspace, options, now)
        with discreet(settings), open_dream(workspace, now, changes=True, for_run=True) as dream:
            session, run = dream.session, PrefectRun(dream, chain, options, flow_run.get_id())
            label_flow_run(session, run.verb)
            if not dream.is_enabled():
                return run.result()
            if reason := reason_to_skip(session.store, run.verb):
                return _ended_as("Skipped", reason, run.result())
            with untagged_tasks(), hiding_pauses(), finishing_the_page(run):
                _clear_earlier_attempt()
                # `whole_dream` walks the chain too, and then records until when further dreams can be skipped.
                result = whole_dream(run) if run.verb == "dream" else run.walk()
            health = health_warnings(session) if run.verb == "dream" else []
    except Exception as error:
        if is_deployed():
            _record_failed_start(workspace, chain.verb, error)
        conclude(failed_result(workspace, chain.verb, error, session), settings)
        raise
    result = conclude(result, settings, health)
    run.heed_prefect()
    if run.halted:
        leave_if_paused(run.halted)
    return _end_state(result, settings, cancelled=run.halted is not None)


def _checked(workspace: str, options: Options, now: datetime | None) -> str:
    """Return the workspace to open, or raise an error that is worded for Prefect's form, which has no flags."""
    check_parameters(options.page_size, now)
    # The queue passes a `Name`. Its errors reach the HTTP server's clients, who must not learn other workspaces' names.
    is_private = isinstance(workspace, workspaces.Name)
    if is_deployed() and workspaces.is_name(workspace):
        # Take it as a name and never as a folder: a removed workspace called "etc" must not lead the runner to /etc.
        workspace = workspaces.Name(workspace)
    # A runner works in the root folder, so that is where a relative path would lead.
    is_relative = not isinstance(workspace, workspaces.Name) and not workspace.startswith(("/", "~"))
    with open_database() as connection:
        try:
            if workspace and not (is_relative and is_deployed()):
                workspaces.find(connection, workspace)
                return workspace
        except NotFoundError:
            if is_private:
                raise
        names = [each.name for each in workspaces.all_added(connection)][:_NAMES_SHOWN]
    raise NotFoundError(
        f"There is no workspace or folder '{printable(workspace)}'. Set the parameter 'workspace' to a folder's full "
        f"path, or to the name of a workspace that was added{': ' * bool(names)}{', '.join(names)}."
    )


def _record_failed_start(name: str, verb: str, error: Exception) -> None:
    """See that `runs` lists a flow run that failed before its run began, as nobody may be watching Prefect's UI."""
    result = failed_result(name, verb, error.original if isinstance(error, WithheldError) else error)
    with suppress(SlowwaveError), open_database() as connection:  # The name or the database may be the cause.
        store = Store(connection, workspaces.find(connection, workspaces.Name(name)).id)
        record_failed_start(store, result, str(flow_run.get_id()))


def _clear_earlier_attempt() -> None:
    """Delete the artifacts of an earlier attempt, in case Retry or Resume started this one."""
    if is_deployed():
        with get_client(sync_client=True) as client:
            clear_artifacts(client, [UUID(flow_run.get_id())])


def _end_state(result: RunResult, settings: Settings, *, cancelled: bool = False) -> RunResult:
    if cancelled:  # Prefect accepts no other final state for a cancelled run.
        message = "Cancelled. The pages that it had finished stand."
        return cast(RunResult, Cancelled(message=message, data=RunFailedError(message, result)))
    if failed := result.failed_pages:
        what = f"{counted(len(failed), 'page')} failed, the first in the stage '{failed[0].stage}'."
        if result.dry_run:
            where = where_to_read(settings) if allows_text(settings) else "The same dry run as a command says more."
            raise RunFailedError(f"{what} {where}", result)
        raise RunFailedError(f"{what} {where_to_read(settings)} To redo it: {failed[0].command}", result)
    if result.status == "stopped":
        return _ended_as("Stopped", "Stopped on request. The next run goes on from there.", result)
    return result


def _ended_as(name: str, message: str, result: RunResult) -> RunResult:
    """Make a completed state with this name. The flow ends in it, and the flow's caller gets the result."""
    return cast(RunResult, Completed(name=name, message=message, data=result))


def _without_traceback(record: logging.LogRecord) -> bool:
    """Log slowwave's own errors without the traceback that Prefect adds for a deployment's run."""
    if record.funcName == "run_flow" and record.exc_info and isinstance(error := record.exc_info[1], SlowwaveError):
        record.msg, record.args, record.exc_info = str(error), (), None
    # A task that returns a failed state is logged twice, once with an empty traceback.
    return not (record.funcName == "handle_retry" and record.exc_info and record.exc_info[0] is None)
