"""What every flow does around its chain: open the workspace, run the tasks, and end in the right state."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import cast
from uuid import UUID

from prefect import get_client
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed

from slowwave.chain import Chain
from slowwave.dream import open_dream
from slowwave.errors import NotFoundError, RunFailedError, SlowwaveError
from slowwave.home import Home
from slowwave.owner.health.checks import failed_result, health_warnings
from slowwave.results import RunResult
from slowwave.scheduling import sigterm
from slowwave.scheduling.batch import Batch
from slowwave.scheduling.prefect.history import clear_artifacts
from slowwave.scheduling.prefect.labels import label_flow_run, untagged_tasks
from slowwave.scheduling.prefect.notifications import conclude
from slowwave.scheduling.prefect.privacy import discreet, where_to_read
from slowwave.scheduling.prefect.switches import heed_cancellation, is_deployed, reason_to_skip
from slowwave.scheduling.quiet import whole_dream
from slowwave.services.usage import Usage
from slowwave.settings import Settings, load_settings
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Options
from slowwave.tasks.dry_runs import cached_dry_run
from slowwave.tasks.link import PrefectRun
from slowwave.text import counted

_NAMES_SHOWN = 10


def run_chain(
    chain: Chain, workspace: str, options: Options, now: datetime | None, dry_run: bool = False, refresh: bool = False
) -> RunResult:
    """Run a chain as the current flow run. If pages failed, the flow fails, but only after the last link."""
    for logger in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(logger).addFilter(_without_traceback)
    settings = load_settings()
    if is_deployed() and workspaces.is_name(workspace):
        # Take it as a name and never as a folder: a removed workspace called "etc" must not lead the runner to /etc.
        workspace = workspaces.Name(workspace)
    try:
        if not dry_run:
            return _real_run(chain, workspace, options, now, settings)
        _require(workspace)
        _clear_earlier_attempt()
        return _end_state(cached_dry_run(chain, workspace, options, now, refresh=refresh), settings)
    except SlowwaveError as error:  # It names cause and remedy, so needs no traceback. Prefect still raises it.
        return cast(RunResult, Failed(message=str(error), data=error))


def _real_run(chain: Chain, workspace: str, options: Options, now: datetime | None, settings: Settings) -> RunResult:
    session = None
    try:
        _require(workspace)
        with discreet(settings), open_dream(workspace, now, changes=True, for_run=True) as dream:
            session, run = dream.session, PrefectRun(dream, chain, options, flow_run.get_id())
            label_flow_run(session, run.verb)
            if not dream.is_enabled():
                return run.result()
            if reason := reason_to_skip(session.store, run.verb):
                return _ended_as("Skipped", reason, run.result())
            with untagged_tasks(), finishing_the_page_on_sigterm(run):
                _clear_earlier_attempt()
                # `whole_dream` walks the chain too, and then records until when further dreams can be skipped.
                result = whole_dream(run) if run.verb == "dream" else run.walk()
            health = health_warnings(session) if run.verb == "dream" else []
    except Exception as error:
        conclude(failed_result(workspace, chain.verb, error, session), settings)
        raise
    result = conclude(result, settings, health)
    heed_cancellation(run)
    return _end_state(result, settings, cancelled=run.cancelled)


def _require(workspace: str) -> None:
    """Raise an error if there is no such workspace. It is worded for Prefect's form, which has no flags."""
    with open_database() as connection:
        try:
            workspaces.find(connection, workspace)
        except NotFoundError:
            if isinstance(workspace, workspaces.Name) and not is_deployed():
                raise  # The caller is the HTTP server, whose clients must not learn other workspaces' names.
            names = [each.name for each in workspaces.all_added(connection)][:_NAMES_SHOWN]
            raise NotFoundError(
                f"There is no workspace or folder '{workspace}'. Set the parameter 'workspace' to a folder's full "
                f"path, or to the name of a workspace that was added{': ' * bool(names)}{', '.join(names)}."
            ) from None


def _clear_earlier_attempt() -> None:
    """Delete the artifacts of the earlier attempt, if the Retry button started this one."""
    if flow_run.get_run_count() > 1:
        with get_client(sync_client=True) as client:
            clear_artifacts(client, [UUID(flow_run.get_id())])


def _end_state(result: RunResult, settings: Settings, *, cancelled: bool = False) -> RunResult:
    if cancelled:  # Prefect accepts no other final state for a cancelled run.
        message = "Cancelled. The pages that it had finished stand."
        return cast(RunResult, Cancelled(message=message, data=RunFailedError(message, result)))
    if failed := result.failed_pages:
        what = f"{counted(len(failed), 'page')} failed, the first in the stage '{failed[0].stage}'."
        if result.dry_run:
            where = where_to_read(settings) if settings.text_in_prefect else "The same dry run as a command says more."
            raise RunFailedError(f"{what} {where}", result)
        raise RunFailedError(f"{what} {where_to_read(settings)} To redo it: {failed[0].command}", result)
    if result.status == "stopped":
        return _ended_as("Stopped", "Stopped on request. The next run goes on from there.", result)
    return result


def _ended_as(name: str, message: str, result: RunResult) -> RunResult:
    """Make a completed state with this name. The flow ends in it, and the flow's caller gets the result."""
    return cast(RunResult, Completed(name=name, message=message, data=result))


@contextmanager
def finishing_the_page_on_sigterm(run: Run | Batch) -> Iterator[None]:
    """On SIGTERM, stop after the current page. Prefect's own handler would break the page off."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usage = Usage(Home(load_settings().home))

    def stop(number: int, frame: object) -> None:
        run.stop_requested = True
        if not usage.is_shutting_down():  # `slowwave down` means to stop the run, and not the program around it.
            sigterm.caught.set()

    earlier = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _without_traceback(record: logging.LogRecord) -> bool:
    """Log slowwave's own errors without the traceback that Prefect adds for a deployment's run."""
    if record.funcName == "run_flow" and record.exc_info and isinstance(error := record.exc_info[1], SlowwaveError):
        record.msg, record.args, record.exc_info = str(error), (), None
    # A task that returns a failed state is logged twice, once with an empty traceback.
    return not (record.funcName == "handle_retry" and record.exc_info and record.exc_info[0] is None)
