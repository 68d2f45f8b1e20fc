"""Ending a flow on one of slowwave's own errors, which name cause and remedy and so need no traceback."""

import logging
from collections.abc import Callable
from typing import cast

from prefect.states import Failed

from slowwave.errors import SlowwaveError
from slowwave.results import RunResult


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
