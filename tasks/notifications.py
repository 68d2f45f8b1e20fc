"""Telling the world how a run ended: Prefect events, the webhook and Python hooks. None of them can fail it."""

from collections.abc import Iterator, Sequence
from functools import partial

from httpx import HTTPStatusError, TimeoutException
from prefect import get_run_logger
from prefect.events import emit_event
from prefect.types import SecretDict

from slowwave.errors import SlowwaveError
from slowwave.health.checks import UNDELIVERED_MARK
from slowwave.health.hooks import attempt, call_hooks
from slowwave.results import Notice, RunResult
from slowwave.runs.run import ALWAYS_COUNTED
from slowwave.settings import Settings
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.store import Store
from slowwave.tasks.discretion import where_to_read


def announce(result: RunResult, settings: Settings, health: Sequence[Notice] = ()) -> list[Notice]:
    """Returns a warning for each delivery that failed."""
    warnings = [*result.warnings, *health]
    facts = {
        **result.model_dump(mode="json", include={"run_id", "verb", "workspace", "status", "counts"}),
        "failed_pages": [page.model_dump(include={"id", "stage", "command"}) for page in result.failed_pages],
    }
    codes = list(dict.fromkeys(warning.code for warning in warnings))
    emit_event(
        f"slowwave.{result.verb}.{result.status}", _resource(result.workspace), payload=facts | {"warnings": codes}
    )
    # A run's own warnings may quote a memory, and an event cannot be deleted.
    unquoted = [Notice(code=warning.code, message="`slowwave runs` says more.") for warning in result.warnings]
    _emit_warnings(result.workspace, result.run_id, [*unquoted, *health], settings)
    undelivered = [
        *_post(settings, f"{result.workspace}: {summary(result)}", facts, warnings),
        *call_hooks(result, settings),
    ]
    _emit_warnings(result.workspace, result.run_id, undelivered, settings)
    return undelivered


def announce_warnings(workspace: str, warnings: Sequence[Notice], settings: Settings) -> list[Notice]:
    """For what goes wrong between runs."""
    _emit_warnings(workspace, None, warnings, settings)
    return list(_post(settings, f"{workspace} needs attention.", {"workspace": workspace}, warnings))


def summary(result: RunResult) -> str:
    changes = [f"{result.counts[name]:,} {name}" for name in ALWAYS_COUNTED if result.counts.get(name)]
    failures = [f"{len(result.failed_pages):,} of the pages failed"] if result.failed_pages else []
    return f"{result.verb} {result.status}; {', '.join(changes + failures) or 'nothing promoted or retired'}."


def _resource(workspace: str) -> dict[str, str]:
    return {"prefect.resource.id": f"slowwave.workspace.{workspace}", "prefect.resource.name": workspace}


def _emit_warnings(workspace: str, run_id: str | None, warnings: Sequence[Notice], settings: Settings) -> None:
    """One event for each code."""
    for code, warning in {warning.code: warning for warning in reversed(warnings)}.items():
        payload = {"run_id": run_id, "code": code} | ({"message": warning.message} if settings.text_in_prefect else {})
        emit_event(f"slowwave.warning.{code}", _resource(workspace), payload=payload)


def _post(settings: Settings, text: str, facts: dict[str, object], warnings: Sequence[Notice]) -> Iterator[Notice]:
    if not settings.webhook_url:
        return
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    if warnings:
        text += f" Warnings: {', '.join(dict.fromkeys(warning.code for warning in warnings))}."
    values = {"text": f"slowwave, {text}", **facts, "warnings": [warning.model_dump() for warning in warnings]}
    # Never saved, so its address stays out of Prefect. As secrets, the values are not read as templates.
    block = CustomWebhookNotificationBlock(
        name="slowwave",
        url="{{address}}",
        json_data={key: f"{{{{{key}}}}}" for key in values},
        headers=None,
        cookies=None,
        secrets=SecretDict({"address": settings.webhook_url, **values}),
        timeout=settings.webhook_timeout_seconds,
    )
    if error := attempt(partial(block.notify, text), settings.webhook_timeout_seconds):
        yield Notice(
            code="webhook_failed",
            message=f"The webhook {_fault(error)}, which changes nothing about the run. Check SLOWWAVE_WEBHOOK_URL.",
        )


def _fault(error: BaseException) -> str:
    """Not the error's own message: that quotes the address, which is often a secret."""
    if isinstance(error, HTTPStatusError):
        return f"answered with status {error.response.status_code}"
    if isinstance(error, TimeoutError | TimeoutException):
        return "did not answer in time"
    return f"could not be reached ({type(error).__name__})"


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
