"""From a flow's parameters to its run, and from the run's result to the flow's state."""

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

from slowwave.dream import Dream, open_dream
from slowwave.errors import NotFoundError, RunFailedError, SlowwaveError
from slowwave.owner.health.checks import failed_result, slow_failures
from slowwave.results import RunResult
from slowwave.scheduling.batch import Batch
from slowwave.scheduling.prefect.artifacts import publish_artifacts, update_earlier_run
from slowwave.scheduling.prefect.history import clear_artifacts, prune_flow_runs
from slowwave.scheduling.prefect.labels import label_flow_run, untagged_tasks
from slowwave.scheduling.prefect.notifications import conclude
from slowwave.scheduling.prefect.privacy import disclosed, discreet, where_to_read
from slowwave.scheduling.prefect.switches import heed_cancellation, is_deployed, reason_to_skip
from slowwave.scheduling.quiet import whole_dream
from slowwave.settings import Settings, load_settings
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Options
from slowwave.tasks.dry_runs import cached_dry_run
from slowwave.tasks.pages import PrefectRun
from slowwave.text import counted

_NAMES_SHOWN = 10


def carry_out(
    workspace: str, verb: str, options: Options, now: datetime | None, dry_run: bool = False, refresh: bool = False
) -> RunResult:
    """Failed pages fail the flow, once every stage has had its turn."""
    logging.getLogger("prefect.flow_runs").addFilter(_as_its_message)
    settings = load_settings()
    if is_deployed() and workspaces.is_name(workspace):
        workspace = workspaces.Name(workspace)  # A removed one named "etc" must not lead the runner to /etc.
    try:
        if not dry_run:
            return _in_earnest(workspace, verb, options, now, settings)
        _require(workspace)
        _clear_earlier_attempt()
        return _outcome(cached_dry_run(workspace, verb, options, now, refresh=refresh), settings)
    except SlowwaveError as error:  # It names cause and remedy, so needs no traceback. Prefect still raises it.
        return cast(RunResult, Failed(message=str(error), data=error))


def _in_earnest(workspace: str, verb: str, options: Options, now: datetime | None, settings: Settings) -> RunResult:
    session = None
    try:
        _require(workspace)
        with discreet(settings), open_dream(workspace, now, changes=True, for_run=True) as dream:
            session = dream.session
            run = PrefectRun(session, verb, flow_run.get_id(), settings)
            label_flow_run(session, verb)
            with untagged_tasks():
                if not dream.is_enabled():
                    return run.result()
                if reason := reason_to_skip(session.store, verb):
                    return _ended_as("Skipped", reason, run.result())
                with finishing_the_page_on_sigterm(run), disclosed():
                    _clear_earlier_attempt()
                    result = whole_dream(dream, run) if verb == "dream" else dream.run(verb, options, run)
                    _bring_prefect_up_to_date(dream, run, options, result)
            result = result.model_copy(update={"warnings": session.warnings})
            health = slow_failures(session) if verb == "dream" else []
    except Exception as error:
        conclude(failed_result(workspace, verb, error, session), settings)
        raise
    result = conclude(result, settings, health)
    heed_cancellation(run)
    return _outcome(result, settings, cancelled=run.cancelled)


def _bring_prefect_up_to_date(dream: Dream, run: Run, options: Options, result: RunResult) -> None:
    """The pages have committed, so a failure here is not the run's."""
    if run.verb == "dream":
        prune_flow_runs(run, dream.policy.history.keep_days, return_state=True)
    earlier = [update_earlier_run(dream, options.run_id, return_state=True)] if run.verb == "retry" else []
    if any(state.is_failed() for state in [*earlier, publish_artifacts(dream, result, return_state=True)]):
        dream.session.warn("artifacts_failed", "Prefect does not show all that this run did; the run's log says why.")


def _require(workspace: str) -> None:
    """A flow is started from a form, where the commands' advice about flags is of no use."""
    with open_database() as connection:
        try:
            workspaces.find(connection, workspace)
        except NotFoundError:
            if isinstance(workspace, workspaces.Name) and not is_deployed():
                raise  # A client of the HTTP server must learn no other name.
            names = [each.name for each in workspaces.all_added(connection)][:_NAMES_SHOWN]
            raise NotFoundError(
                f"There is no workspace or folder '{workspace}'. Set the parameter 'workspace' to a folder's full "
                f"path, or to the name of a workspace that was added{': ' * bool(names)}{', '.join(names)}."
            ) from None


def _clear_earlier_attempt() -> None:
    """After the Retry button, what the flow run showed is out of date."""
    if flow_run.get_run_count() > 1:
        with get_client(sync_client=True) as client:
            clear_artifacts(client, [UUID(flow_run.get_id())])


def _outcome(result: RunResult, settings: Settings, *, cancelled: bool = False) -> RunResult:
    if cancelled:  # Prefect takes no other end for it.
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
    """A flow that returns a state ends in that state, and its caller gets the state's data."""
    return cast(RunResult, Completed(name=name, message=message, data=result))


@contextmanager
def finishing_the_page_on_sigterm(run: Run | Batch) -> Iterator[None]:
    """Prefect's own handler would break off the page."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, frame: setattr(run, "stop_requested", True))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _as_its_message(record: logging.LogRecord) -> bool:
    """A deployment's run is called by Prefect's `run_flow`, which would log slowwave's error as unexpected."""
    if record.funcName == "run_flow" and record.exc_info and isinstance(error := record.exc_info[1], SlowwaveError):
        record.msg, record.args, record.exc_info = str(error), (), None
    return True
