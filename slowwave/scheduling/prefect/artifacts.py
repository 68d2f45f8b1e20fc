"""What a run shows in Prefect's UI.

All are Markdown, with users' text in code spans: the cells of a table artifact do not wrap, and only the older UI reads
them as Markdown. No artifact has a key: the server copies a keyed one into an event, where `forget` could not reach it.
"""

import time
from collections.abc import Iterable, Iterator
from functools import partial
from typing import cast
from uuid import UUID

from prefect import get_client
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.client.schemas.actions import ArtifactCreate
from prefect.runtime import flow_run
from prefect.states import Completed

from slowwave import reasons
from slowwave.chain import ChainRun
from slowwave.dream import Dream
from slowwave.notes.language.traces import Traces
from slowwave.pipeline.rank.stage import stored_scores
from slowwave.pipeline.repair.copies import shows_in_artifact
from slowwave.pipeline.report.markdown import failed_page_lines, quoted, report_lines
from slowwave.results import RunResult
from slowwave.scheduling.prefect.history import (
    OWNER,
    clear_artifacts,
    delete_quotations,
    prune_flow_runs,
    runs_of,
    tag_of,
)
from slowwave.scheduling.prefect.privacy import WITHHELD, allows_text
from slowwave.store import memories, withheld, workspaces
from slowwave.store.runs import history
from slowwave.store.runs.run import Work
from slowwave.store.session import Session
from slowwave.text import digest

_SECONDS_BETWEEN_UPDATES = 2
_RANKS_SHOWN = 100
_SECRETS_SOUGHT_KEY = "secrets_sought"


def show_ranking(run: ChainRun) -> None:
    """Publish the top of the ranking as a table, if this run made one."""
    if not run.session.counts["ranked"]:
        return
    store, with_text = run.session.store, allows_text(run.dream.settings)
    top = stored_scores(store)[:_RANKS_SHOWN]
    # A line that a rule holds back is not copied into Prefect.
    texts = memories.full_texts(store, [id for id, _, rule in top if with_text and not rule])
    lines = ["# Ranking", "", f"The best {len(top):,} of {run.session.counts['ranked']:,} memories.", ""]
    lines += ["| Place | Score | Id | Memory |", "|--:|--:|---|---|"]
    for place, (id, score, rule) in enumerate(top, 1):
        text = reasons.of_rule(rule) if rule else ""
        if id in texts:
            text = quoted(texts[id]).replace("|", "\\|")
        lines.append(f"| {place} | {score:.2f} | {id} | {text} |")
    _create(run.dream, {"Ranking": "\n".join(lines)})


def show_report(run: ChainRun) -> None:
    """Publish the run's report, and bring what Prefect shows of the workspace's earlier runs up to date."""
    dream = run.dream
    run.tell_of_waiting_lines()
    result = run.result()
    if run.options.run_id:
        _update_earlier_run(dream, run.options.run_id)
    show(dream, result, report_of(dream, result))
    if workspaces.is_removed(dream.store):  # The removal came too early to delete these artifacts.
        with get_client(sync_client=True) as client:
            clear_artifacts(client, [UUID(flow_run.get_id())])
    delete_reports_of_secrets(dream.session)
    if run.verb == "dream":
        prune_flow_runs(run, dream.policy.history.keep_days)


def delete_reports_of_secrets(session: Session) -> None:
    """Delete the artifacts that quote a withheld secret. Every run does this, in case an earlier one was cut short."""
    if secrets := withheld.wordings(session.store):
        quotes = partial(shows_in_artifact, Traces(secrets))
        # Artifacts that have outlived their flow run take long to find on a large server, so that is done once.
        these = digest(tag_of(session.workspace), *sorted(secrets))
        is_new = session.store.saved(_SECRETS_SOUGHT_KEY) != these
        delete_quotations(session.workspace, history.recorded_flow_runs(session.store), quotes, orphans_too=is_new)
        session.store.save(_SECRETS_SOUGHT_KEY, these)


def report_of(dream: Dream, result: RunResult) -> str:
    return "\n".join(report_lines(dream.session, dream.policy, result, with_text=allows_text(dream.settings)))


def show(dream: Dream, result: RunResult, report: str, flow_run_id: UUID | None = None) -> None:
    """Publish a report and the list of failed pages, on the current flow run unless another is given."""
    with_text = allows_text(dream.settings)
    artifacts = {"Report": report}
    if failed := failed_page_lines(result, with_text=with_text):
        afterword = [] if with_text or result.dry_run else ["", WITHHELD]
        artifacts["Failed pages"] = "\n".join(["# Failed pages", "", *failed, *afterword])
    _create(dream, artifacts, flow_run_id)


def _create(dream: Dream, artifacts: dict[str, str], flow_run_id: UUID | None = None) -> None:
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
    """Pass the pages on, and keep a progress bar in Prefect's UI if the stage has more than one."""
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


def _update_earlier_run(dream: Dream, earlier_run: str) -> None:
    """Show the retried run as it stands now, and mark its flow run completed if no failed page is left."""
    with get_client(sync_client=True) as client:
        result, recorded = history.recorded_result(dream.session, history.resolve_run(dream.session, earlier_run))
        ours = runs_of(dream.session.workspace, id={"any_": [recorded] if recorded else []})
        for earlier in client.read_flow_runs(flow_run_filter=ours):
            clear_artifacts(client, [earlier.id])
            show(dream, result, report_of(dream, result), earlier.id)
            if result.status == "completed" and earlier.state and earlier.state.is_failed():
                message = f"Its failed pages were redone by run {dream.session.run_id}."
                client.set_flow_run_state(earlier.id, Completed(message=message), force=True)
