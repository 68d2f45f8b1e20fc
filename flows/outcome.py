"""The run that a flow works in. The flows inside a dream share the dream's."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import partial
from typing import cast
from uuid import UUID

from prefect import get_client, tags
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed

from slowwave.errors import NotFoundError, RunFailedError, SlowwaveError
from slowwave.health.checks import failed_result, slow_failures
from slowwave.results import RunResult
from slowwave.runs.run import Run
from slowwave.runs.stage import Options
from slowwave.session import open_database, open_session
from slowwave.settings import Settings, load_settings
from slowwave.store import workspaces
from slowwave.tasks.artifacts import complete_subflows, publish_artifacts, warn_of_artifacts
from slowwave.tasks.discretion import disclosed, discreet, where_to_read
from slowwave.tasks.dry_runs import preview
from slowwave.tasks.history import clear_artifacts
from slowwave.tasks.labels import label_flow_run
from slowwave.tasks.notifications import conclude
from slowwave.tasks.turns import heed_cancellation, reason_to_skip
from slowwave.text import counted

Steps = Callable[[Run], None]

_NAMES_SHOWN = 10

_enclosing: ContextVar[Run | None] = ContextVar("enclosing_run", default=None)


def in_run(workspace: str, verb: str, options: Options, now: datetime | None, steps: Steps) -> RunResult:
    """Take the steps in a run of this verb. Failed pages fail the flow, once every step has been taken."""
    if run := _enclosing.get():
        return without_traceback(partial(_as_part_of, run, verb, steps))
    return without_traceback(partial(_on_its_own, workspace, verb, options, now, steps))


def in_dry_run(workspace: str, verb: str, options: Options, now: datetime | None, refresh: bool) -> RunResult:
    def dry_run() -> RunResult:
        _require(workspace)
        _clear_earlier_attempt()
        return _outcome(preview(workspace, verb, options, now, refresh=refresh), load_settings())

    return without_traceback(dry_run)


def is_part_of_a_dream() -> bool:
    return _enclosing.get() is not None


def _on_its_own(workspace: str, verb: str, options: Options, now: datetime | None, steps: Steps) -> RunResult:
    settings, session = load_settings(), None
    try:
        _require(workspace)
        with discreet(settings), open_session(workspace, now, changes=True, for_run=True) as session:
            run = Run(session, verb, options)
            with tags(*label_flow_run(session, verb)):
                if not session.is_enabled():
                    return run.result()
                if reason := reason_to_skip(session, verb):
                    return _ended_as("Skipped", reason, run.result())
                result = _as_a_whole(run, steps)
            health = slow_failures(session) if verb == "dream" else []
    except Exception as error:
        conclude(failed_result(workspace, verb, error, session), settings)
        raise
    result = conclude(result, settings, health)
    heed_cancellation(run)
    return _outcome(result, settings, cancelled=run.cancelled)


def _require(workspace: str) -> None:
    """A flow is started from a form, where the commands' advice about flags is of no use."""
    with open_database() as connection:
        try:
            workspaces.find(connection, workspace)
        except NotFoundError:
            names = [entry.name for entry in workspaces.all_known(connection) if entry.scheduled][:_NAMES_SHOWN]
            raise NotFoundError(
                f"There is no workspace or folder '{workspace}'. Set the parameter 'workspace' to a folder's full "
                f"path, or to the name of a workspace that was added{': ' * bool(names)}{', '.join(names)}."
            ) from None


def _clear_earlier_attempt() -> None:
    """After the Retry button, what the flow run showed is out of date."""
    if flow_run.get_run_count() > 1:
        with get_client(sync_client=True) as client:
            clear_artifacts(client, [_this_flow_run()])


def _this_flow_run() -> UUID:
    return UUID(flow_run.get_id())


def _as_a_whole(run: Run, steps: Steps) -> RunResult:
    session, token = run.session, _enclosing.set(run)
    try:
        with _finishing_the_page_on_sigterm(run), run.recorded(flow_run.get_id()), disclosed():
            _clear_earlier_attempt()
            steps(run)
    finally:
        _enclosing.reset(token)
    result = run.result()
    if publish_artifacts(run, result, return_state=True).is_failed():
        warn_of_artifacts(session)
    if flow_run.get_run_count() > 1 and result.status == "completed":
        with get_client(sync_client=True) as client:
            complete_subflows(client, session.workspace, _this_flow_run())
    return result.model_copy(update={"warnings": session.warnings})


def _as_part_of(run: Run, verb: str, steps: Steps) -> RunResult:
    failed_before = len(run.failed_pages)
    with discreet(run.session.settings), _finishing_the_page_on_sigterm(run):
        label_flow_run(run.session, verb)
        steps(run)
        result = run.result()
    heed_cancellation(run)
    return _outcome(result, run.session.settings, failed_before, cancelled=run.cancelled)


def _outcome(result: RunResult, settings: Settings, failed_before: int = 0, *, cancelled: bool = False) -> RunResult:
    if cancelled:  # Prefect takes no other end for it.
        message = "Cancelled. The pages that it had finished stand."
        return cast(RunResult, Cancelled(message=message, data=RunFailedError(message, result)))
    if failed := result.failed_pages[failed_before:]:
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
def _finishing_the_page_on_sigterm(run: Run) -> Iterator[None]:
    """Each flow installs Prefect's own handler, which would break off the page."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, frame: setattr(run, "stop_requested", True))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def without_traceback(work: Callable[[], RunResult]) -> RunResult:
    """Prefect still raises the state's error in the flow's caller."""
    logging.getLogger("prefect.flow_runs").addFilter(_as_its_message)
    try:
        return work()
    except SlowwaveError as error:
        return cast(RunResult, Failed(message=str(error), data=error))


def _as_its_message(record: logging.LogRecord) -> bool:
    """In a deployment's run that caller is Prefect's `run_flow`, which logs the error as unexpected."""
    if record.funcName == "run_flow" and record.exc_info and isinstance(error := record.exc_info[1], SlowwaveError):
        record.msg, record.args, record.exc_info = str(error), (), None
    return True
