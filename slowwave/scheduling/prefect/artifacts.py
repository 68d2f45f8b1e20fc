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
from prefect.states import Completed

from slowwave.dream import Dream
from slowwave.notes.language.traces import Traces
from slowwave.pipeline.repair.copies import shows_in_artifact
from slowwave.pipeline.report.markdown import failed_page_lines, report_lines
from slowwave.results import RunResult
from slowwave.scheduling.prefect.history import OWNER, clear_artifacts, delete_quotations, runs_of, tag_of
from slowwave.scheduling.prefect.privacy import WITHHELD, discreet
from slowwave.store import withheld, workspaces
from slowwave.store.runs import history
from slowwave.store.runs.run import Work
from slowwave.store.session import Session

_SECONDS_BETWEEN_UPDATES = 2


@task(name="publish artifacts", task_run_name="publish artifacts", cache_policy=NO_CACHE, persist_result=False)
def publish_artifacts(dream: Dream, result: RunResult) -> None:
    with discreet(dream.settings):
        show(dream, result, report_of(dream, result))
        if workspaces.is_removed(dream.store):  # since the run ended, so the removal may have missed these
            with get_client(sync_client=True) as client:
                clear_artifacts(client, [UUID(flow_run.get_id())])
        delete_reports_of_secrets(dream.session)


def delete_reports_of_secrets(session: Session) -> None:
    """In every run until the owner decides, so that one that was cut short is made good."""
    if secrets := withheld.wordings(session.store):
        quotes = partial(shows_in_artifact, Traces(secrets))
        delete_quotations(session.workspace, history.recorded_flow_runs(session.store), quotes)


def report_of(dream: Dream, result: RunResult) -> str:
    return "\n".join(report_lines(dream.session, dream.policy, result, with_text=dream.settings.text_in_prefect))


def show(dream: Dream, result: RunResult, report: str, flow_run_id: UUID | None = None) -> None:
    """On the current flow run, unless another is given."""
    with_text = dream.settings.text_in_prefect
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
                metadata_={OWNER: tag_of(dream.session.workspace)},
                flow_run_id=flow_run_id or UUID(flow_run.get_id()),
            )
            client.create_artifact(artifact)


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


@task(
    name="update the earlier run", task_run_name="update the earlier run", cache_policy=NO_CACHE, persist_result=False
)
def update_earlier_run(dream: Dream, earlier_run: str) -> None:
    """After a retry, its flow run shows it as it stands now."""
    with discreet(dream.settings), get_client(sync_client=True) as client:
        result, recorded = history.recorded_result(dream.session, history.resolve_run(dream.session, earlier_run))
        ours = runs_of(dream.session.workspace, id={"any_": [recorded] if recorded else []})
        for earlier in client.read_flow_runs(flow_run_filter=ours):
            clear_artifacts(client, [earlier.id])
            show(dream, result, report_of(dream, result), earlier.id)
            if result.status == "completed" and earlier.state and earlier.state.is_failed():
                message = f"Its failed pages were redone by run {dream.session.run_id}."
                client.set_flow_run_state(earlier.id, Completed(message=message), force=True)
