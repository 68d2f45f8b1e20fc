"""The run that a flow works in. The flows inside a dream share the dream's."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime

from prefect.runtime import flow_run

from slowwave.errors import RunFailedError
from slowwave.results import RunResult
from slowwave.runs.run import Run
from slowwave.runs.stage import Options
from slowwave.session import open_session

_enclosing: ContextVar[Run | None] = ContextVar("enclosing_run", default=None)


def in_run(
    workspace: str, verb: str, options: Options, now: datetime | None, steps: Callable[[Run], None]
) -> RunResult:
    """Take the steps in a run of this verb. Failed pages fail the flow, once every step has been taken."""
    if run := _enclosing.get():
        failed_before = len(run.failed_pages)
        with _finishing_the_page_on_sigterm(run):
            steps(run)
        return _outcome(run, failed_before)
    with open_session(workspace, now, changes=True, for_run=True) as session:
        run = Run(session, verb, options)
        if session.is_enabled():
            token = _enclosing.set(run)
            try:
                with _finishing_the_page_on_sigterm(run), run.recorded(flow_run.get_id()):
                    steps(run)
            finally:
                _enclosing.reset(token)
        return _outcome(run, 0)


def is_part_of_a_dream() -> bool:
    return _enclosing.get() is not None


def _outcome(run: Run, failed_before: int) -> RunResult:
    result = run.result()
    if failed := result.failed_pages[failed_before:]:
        raise RunFailedError(
            f"{len(failed)} of the pages failed, the first with: {failed[0].error} Redo it with `{failed[0].command}`.",
            result,
        )
    return result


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
