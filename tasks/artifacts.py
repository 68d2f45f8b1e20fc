"""What a run shows in Prefect's UI.

Table cells are Markdown there too, so all user text goes in as code spans. No artifact has a key: the server
copies a keyed one into an event, where `forget` could not reach it.
"""

import time
from collections.abc import Iterable, Iterator
from typing import cast
from uuid import UUID

from prefect import task
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.cache_policies import NO_CACHE

from slowwave.results import Decision, FailedPage, RunResult
from slowwave.runs.report import inert, report_lines
from slowwave.runs.run import Run, Work
from slowwave.tasks.discretion import WITHHELD, discreet

_SECONDS_BETWEEN_UPDATES = 2


@task(name="publish artifacts", task_run_name="publish artifacts", cache_policy=NO_CACHE, persist_result=False)
def publish_artifacts(run: Run, result: RunResult) -> None:
    with_text = run.session.settings.text_in_prefect
    with discreet(run.session.settings):
        if result.failed_pages:
            rows = [_failed_page_row(page, with_text) for page in result.failed_pages]
            create_table_artifact(rows, description="Failed pages. Retry redoes only these.")
        if result.decisions:
            rows = [_decision_row(decision, with_text) for decision in result.decisions]
            create_table_artifact(rows, description="Decisions, up to 100 of each action")
        if run.verb == "dream":
            report = "\n".join(report_lines(run.session, with_text=with_text))
            create_markdown_artifact(report, description="The dream's report")


def showing_progress(pages: Iterable[Work], size: int) -> Iterator[Work]:
    """A stage of a single page gets no progress bar."""
    artifact, description, done, updated = None, "", 0, 0.0
    for work in pages:
        if artifact is None and 0 < len(work.page.ids) < size:
            description = f"{work.stage.name.capitalize()}: {size:,} memories"
            artifact = cast(UUID, create_progress_artifact(0.0, description=description))
        yield work
        done += len(work.page.ids)
        if artifact and time.monotonic() - updated > _SECONDS_BETWEEN_UPDATES:
            update_progress_artifact(artifact, min(100 * done / size, 100), description)
            updated = time.monotonic()
    if artifact:
        update_progress_artifact(artifact, min(100 * done / size, 100), description)


def _failed_page_row(page: FailedPage, with_text: bool) -> dict[str, object]:
    return {
        "Page": page.id,
        "Stage": page.stage,
        "Size": len(page.ids),
        "Error": inert(page.error) if with_text else WITHHELD,
        "Redo it with": page.command,  # bare, to be pasted: the newer UI shows a code span's backticks
    }


def _decision_row(decision: Decision, with_text: bool) -> dict[str, object]:
    text = {"Text": inert(decision.text), "Reason": inert(decision.reason)} if with_text else {}
    return {"Action": decision.action, "Memory": inert(decision.memory_id), **text}
