"""The webhook and the Python hooks. Neither can fail a run, and only a webhook loads Prefect."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from slowwave.notices import WARNINGS
from slowwave.owner.health.checks import UNDELIVERED_KEY, health_warnings
from slowwave.owner.health.hooks import attempt, call_hooks, registered
from slowwave.results import Notice, RunResult
from slowwave.settings import Settings
from slowwave.store import workspaces
from slowwave.store.access import open_database, open_session
from slowwave.store.runs.run import ALWAYS_COUNTED
from slowwave.store.store import Store
from slowwave.store.workspaces import Name


def facts_of(result: RunResult) -> dict[str, object]:
    return {
        **result.model_dump(mode="json", include={"run_id", "verb", "workspace", "status", "counts"}),
        "failed_pages": [page.model_dump(include={"id", "stage", "command"}) for page in result.failed_pages],
    }


def deliver(result: RunResult, settings: Settings, health: Sequence[Notice] = ()) -> list[Notice]:
    """Send the result to the webhook and the hooks. Returns a warning for each delivery that failed."""
    text, warnings = f"{result.workspace}: {summary(result)}", [*result.warnings, *health]
    return [*post(settings, text, facts_of(result), warnings), *call_hooks(result, settings)]


def deliver_quiet(result: RunResult, settings: Settings, now: datetime | None) -> RunResult:
    """Deliver the result of a quiet dream, and return it with a warning for each delivery that failed."""
    if not (settings.webhook_url or settings.hooks or registered):
        return result
    with open_session(Name(result.workspace), now, settings=settings) as (session, _):
        health = health_warnings(session)
    undelivered = deliver(result, settings, health)
    keep_for_status(result.workspace, undelivered)
    return result.model_copy(update={"warnings": [*result.warnings, *undelivered]})


def summary(result: RunResult) -> str:
    changes = [f"{result.counts[name]:,} {name}" for name in ALWAYS_COUNTED if result.counts.get(name)]
    failures = [f"{len(result.failed_pages):,} of the pages failed"] if result.failed_pages else []
    return f"{result.verb} {result.status}; {', '.join(changes + failures) or 'nothing promoted or retired'}."


def post(settings: Settings, text: str, facts: dict[str, object], warnings: Sequence[Notice]) -> Iterator[Notice]:
    if not settings.webhook_url:
        return
    from prefect.blocks.notifications import CustomWebhookNotificationBlock
    from prefect.types import SecretDict

    if codes := list(dict.fromkeys(warning.code for warning in warnings)):
        text += f" Warnings: {', '.join(codes)}."
    # A warning's own message may quote a memory, so the webhook is told only what its code means.
    meanings = [{"code": code, "message": WARNINGS.get(code, "`slowwave runs` says more.")} for code in codes]
    values = {"text": f"slowwave, {text}", **facts, "warnings": meanings}
    # The block is never saved, so its address stays out of Prefect. As secrets, the values are not read as templates.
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
    """Describe the error without its own message, which quotes the address. That address is often a secret."""
    from httpx import HTTPStatusError, TimeoutException

    if isinstance(error, HTTPStatusError):
        return f"answered with status {error.response.status_code}"
    if isinstance(error, TimeoutError | TimeoutException):
        return "did not answer in time"
    return f"could not be reached ({type(error).__name__})"


def keep_for_status(workspace: str, undelivered: list[Notice]) -> None:
    with open_database() as connection:
        Store(connection, workspaces.find(connection, workspace).id).save(UNDELIVERED_KEY, undelivered or None)
