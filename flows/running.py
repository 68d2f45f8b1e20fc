"""The run that a flow works in. The flows inside a dream share the dream's."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import cast

from prefect import tags
from prefect.runtime import flow_run
from prefect.states import Completed

from slowwave.errors import RunFailedError
from slowwave.health.checks import slow_failures
from slowwave.health.failure import failed_result
from slowwave.results import RunResult
from slowwave.runs.run import Run
from slowwave.runs.stage import Options
from slowwave.session import open_session
from slowwave.settings import load_settings
from slowwave.tasks.artifacts import publish_artifacts
from slowwave.tasks.discretion import WITHHELD, disclosed, discreet
from slowwave.tasks.ending import conclude
from slowwave.tasks.labels import label_flow_run
from slowwave.tasks.turns import is_needed

Steps = Callable[[Run], None]

_enclosing: ContextVar[Run | None] = ContextVar("enclosing_run", default=None)


def in_run(workspace: str, verb: str, options: Options, now: datetime | None, steps: Steps) -> RunResult:
    """Take the steps in a run of this verb. Failed pages fail the flow, once every step has been taken."""
    if run := _enclosing.get():
        return _as_part_of(run, verb, steps)
    settings, session = load_settings(), None
    try:
        with discreet(settings), open_session(workspace, now, changes=True, for_run=True) as session:
            run = Run(session, verb, options)
            with tags(*label_flow_run(session, verb)):
                if not session.is_enabled():
                    return run.result()
                if not is_needed(session, verb):
                    return _ended_as("Skipped", "Another dream has done this one's work.", run.result())
                result = _as_a_whole(run, steps)
            health = slow_failures(session) if verb == "dream" else []
    except Exception as error:
        conclude(failed_result(workspace, verb, error, session), settings)
        raise
    return _outcome(run, conclude(result, settings, health))


def is_part_of_a_dream() -> bool:
    return _enclosing.get() is not None


def _as_a_whole(run: Run, steps: Steps) -> RunResult:
    token = _enclosing.set(run)
    try:
        with _finishing_the_page_on_sigterm(run), run.recorded(flow_run.get_id()), disclosed():
            steps(run)
    finally:
        _enclosing.reset(token)
    result = run.result()
    if publish_artifacts(run, result, return_state=True).is_failed():
        run.session.warn("artifacts_failed", "The run's artifacts could not be shown in Prefect; its log says why.")
    return result.model_copy(update={"warnings": run.session.warnings})


def _as_part_of(run: Run, verb: str, steps: Steps) -> RunResult:
    failed_before = len(run.failed_pages)
    with discreet(run.session.settings), _finishing_the_page_on_sigterm(run):
        label_flow_run(run.session, verb)
        steps(run)
        result = run.result()
    return _outcome(run, result, failed_before)


def _outcome(run: Run, result: RunResult, failed_before: int = 0) -> RunResult:
    if failed := result.failed_pages[failed_before:]:
        cause = f"The first: {failed[0].error}" if run.session.settings.text_in_prefect else WITHHELD
        raise RunFailedError(f"{len(failed)} of the pages failed. {cause} Redo it with `{failed[0].command}`.", result)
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
