"""The end of a run. Its pages have committed by now, so nothing here changes its outcome."""

from collections.abc import Sequence

from prefect import get_run_logger

from slowwave.errors import SlowwaveError
from slowwave.health.checks import UNDELIVERED_MARK
from slowwave.results import Notice, RunResult
from slowwave.session import open_database
from slowwave.settings import Settings
from slowwave.store import workspaces
from slowwave.store.store import Store
from slowwave.tasks.discretion import where_to_read
from slowwave.tasks.notifications import announce, summary


def conclude(result: RunResult, settings: Settings, health: Sequence[Notice] = ()) -> RunResult:
    """Log and announce the result. It comes back with a warning for each delivery that failed."""
    undelivered = announce(result, settings, health)
    logger = get_run_logger()
    logger.info(f"Run {result.run_id}: {summary(result)}" if result.run_id else summary(result))
    for code in dict.fromkeys(warning.code for warning in result.warnings if warning.code != "run_failed"):
        logger.warning(f"{code}. {where_to_read(settings)}")
    for warning in [*health, *undelivered]:
        logger.warning(f"{warning.code}: {warning.message}" if settings.text_in_prefect else warning.code)
    if result.run_id:
        try:
            _keep_for_status(result.workspace, undelivered)
        except SlowwaveError as error:
            logger.warning(f"`slowwave status` will not know how the notifications fared. {error}")
    return result.model_copy(update={"warnings": [*result.warnings, *undelivered]})


def _keep_for_status(workspace: str, undelivered: list[Notice]) -> None:
    with open_database() as connection:
        Store(connection, workspaces.find(connection, workspace).id).set_mark(UNDELIVERED_MARK, undelivered or None)
