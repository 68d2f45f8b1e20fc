"""Announcing how a run ended, through Prefect events, the webhook and Python hooks. None of them can fail the run."""

from collections.abc import Sequence

from prefect import get_run_logger
from prefect.events import emit_event

from slowwave.errors import SlowwaveError
from slowwave.results import Notice, RunResult
from slowwave.scheduling.prefect.deliveries import deliver, facts_of, keep_for_status, post, summary
from slowwave.scheduling.prefect.privacy import allows_text, where_to_read
from slowwave.settings import Settings


def conclude(result: RunResult, settings: Settings, health: Sequence[Notice] = ()) -> RunResult:
    """Send the result to all three channels and log it. Return it with a warning for each delivery that failed."""
    codes = list(dict.fromkeys(warning.code for warning in [*result.warnings, *health]))
    payload = facts_of(result) | {"warnings": codes}
    emit_event(f"slowwave.{result.verb}.{result.status}", _resource(result.workspace), payload=payload)
    # A run's own warnings may quote a memory, and an event cannot be deleted.
    unquoted = [Notice(code=warning.code, message="`slowwave runs` says more.") for warning in result.warnings]
    _emit_warnings(result.workspace, result.run_id, [*unquoted, *health], settings)
    undelivered = deliver(result, settings, health)
    _emit_warnings(result.workspace, result.run_id, undelivered, settings)

    logger = get_run_logger()
    logger.info(f"Run {result.run_id}: {summary(result)}" if result.run_id else summary(result))
    for code in dict.fromkeys(warning.code for warning in result.warnings if warning.code != "run_failed"):
        logger.warning(f"{code}. {where_to_read(settings)}")
    for warning in [*health, *undelivered]:
        logger.warning(f"{warning.code}: {warning.message}" if allows_text(settings) else warning.code)
    if result.run_id:
        try:
            keep_for_status(result.workspace, undelivered)
        except SlowwaveError as error:
            logger.warning(f"`slowwave status` will not know how the notifications fared. {error}")
    return result.model_copy(update={"warnings": [*result.warnings, *undelivered]})


def announce_warnings(workspace: str, warnings: Sequence[Notice], settings: Settings) -> list[Notice]:
    """Announce warnings that belong to no run, such as an overdue dream. Returns a warning if the webhook failed."""
    _emit_warnings(workspace, None, warnings, settings)
    return list(post(settings, f"{workspace} needs attention.", {"workspace": workspace}, warnings))


def _resource(workspace: str) -> dict[str, str]:
    return {"prefect.resource.id": f"slowwave.workspace.{workspace}", "prefect.resource.name": workspace}


def _emit_warnings(workspace: str, run_id: str | None, warnings: Sequence[Notice], settings: Settings) -> None:
    """Emit one event for each warning code."""
    for code, warning in {warning.code: warning for warning in reversed(warnings)}.items():
        payload = {"run_id": run_id, "code": code} | ({"message": warning.message} if allows_text(settings) else {})
        emit_event(f"slowwave.warning.{code}", _resource(workspace), payload=payload)
