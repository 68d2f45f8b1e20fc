"""What a run shows in Prefect's UI.

Reports are Markdown, with users' text in code spans: a table's cells do not wrap, and only the older UI reads them
as Markdown. No artifact has a key: the server copies a keyed one into an event, where `forget` could not reach it.
"""

import time
from collections.abc import Iterable, Iterator
from functools import partial
from typing import cast
from uuid import UUID

from prefect import get_client, task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.actions import ArtifactCreate
from prefect.runtime import flow_run

from slowwave.results import RunResult
from slowwave.runs.report import failed_page_lines, report_lines
from slowwave.runs.run import Run, Work
from slowwave.session import Session
from slowwave.store import withheld
from slowwave.tasks.discretion import WITHHELD, discreet
from slowwave.tasks.history import OWNER, delete_quotations, tag_of
from slowwave.transfer.pruning import recorded_flow_runs
from slowwave.transfer.scrubbing import shows_in_artifact
from slowwave.transfer.traces import Traces

_SECONDS_BETWEEN_UPDATES = 2


@task(name="publish artifacts", task_run_name="publish artifacts", cache_policy=NO_CACHE, persist_result=False)
def publish_artifacts(run: Run, result: RunResult) -> None:
    with discreet(run.session.settings):
        show(run.session, result, report_of(run.session, result))
        _delete_reports_of_secrets(run.session)


def _delete_reports_of_secrets(session: Session) -> None:
    """In every run until the owner decides, so that one that was cut short is made good."""
    if secrets := withheld.wordings(session.store):
        quotes = partial(shows_in_artifact, Traces(secrets))
        delete_quotations(session.workspace, recorded_flow_runs(session.store), quotes)


def report_of(session: Session, result: RunResult) -> str:
    return "\n".join(report_lines(session, result, with_text=session.settings.text_in_prefect))


def show(session: Session, result: RunResult, report: str, flow_run_id: UUID | None = None) -> None:
    """On the current flow run, unless another is given."""
    with_text = session.settings.text_in_prefect
    artifacts = {"Report": report}
    if failed := failed_page_lines(result, with_text=with_text):
        afterword = [] if with_text or result.dry_run else ["", WITHHELD]
        artifacts["Failed pages"] = "\n".join(["# Failed pages", "", *failed, *afterword])
    with get_client(sync_client=True) as client:
        for description, text in artifacts.items():
            artifact = ArtifactCreate(
                type="markdown",
                description=description,
                data=text,
                metadata_={OWNER: tag_of(session.workspace)},
                flow_run_id=flow_run_id or UUID(flow_run.get_id()),
            )
            client.create_artifact(artifact)


def warn_of_artifacts(session: Session) -> None:
    session.warn("artifacts_failed", "Prefect does not show all that this run did; the run's log says why.")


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
