"""The dream, and the flows that it is made of."""

from contextlib import suppress
from datetime import datetime

from prefect import flow

from slowwave.errors import RunFailedError
from slowwave.flows.outcome import Steps, in_dry_run, in_run, is_part_of_a_dream
from slowwave.results import RunResult
from slowwave.runs import verbs
from slowwave.runs.retry import failed_work
from slowwave.runs.run import Run
from slowwave.runs.stage import Options, Stage
from slowwave.tasks.artifacts import update_earlier_run, warn_of_artifacts
from slowwave.tasks.history import prune_flow_runs
from slowwave.tasks.pages import run_pages, run_stages


@flow(name="dream", flow_run_name="dream {workspace}", persist_result=False)
def dream(workspace: str, dry_run: bool = False, refresh: bool = False, now: datetime | None = None) -> RunResult:
    """The nightly run: import, ingest, repair, promote, sweep and report.

    Args:
        workspace: A workspace's name, or its folder.
        dry_run: Decide everything and change nothing.
        refresh: Do not answer a dry run from the cache.
        now: The clock, for replays.
    """
    if dry_run:
        return in_dry_run(workspace, "dream", Options(), now, refresh)

    def steps(run: Run) -> None:
        if verbs.only_proposes(run.session, run.options):
            run_stages(run, verbs.PROPOSING["dream"])
        else:
            run_stages(run, verbs.GATHERING)
            for part in (repair, promote, sweep):
                with suppress(RunFailedError):  # the run has the failed pages, and fails at its end
                    part(workspace)
            run_stages(run, verbs.REPORTING)
        prune_flow_runs(run, return_state=True)  # Its failure is not the dream's.

    return in_run(workspace, "dream", Options(), now, steps)


@flow(name="repair", flow_run_name="repair {workspace}", persist_result=False)
def repair(
    workspace: str,
    dry_run: bool = False,
    refresh: bool = False,
    accept_missing: bool = False,
    page_size: int | None = None,
    now: datetime | None = None,
    skip_review: bool = False,
) -> RunResult:
    """Quarantine memories whose notes are gone, set invalid rows aside, and clear up after killed runs.

    Args:
        workspace: A workspace's name, or its folder.
        dry_run: Decide everything and change nothing.
        refresh: Do not answer a dry run from the cache.
        accept_missing: Go on even if most notes vanished at once.
        page_size: Memories in each transaction.
        now: The clock, for replays.
        skip_review: Act at once, though the policy asks for review.
    """
    options = Options(page_size, accept_missing=accept_missing, skip_review=skip_review)
    if dry_run:
        return in_dry_run(workspace, "repair", options, now, refresh)
    return in_run(workspace, "repair", options, now, _taking(verbs.REPAIRING))


@flow(name="promote", flow_run_name="promote {workspace}", persist_result=False)
def promote(
    workspace: str, dry_run: bool = False, refresh: bool = False, now: datetime | None = None, skip_review: bool = False
) -> RunResult:
    """Fill MEMORY.md with the memories that earn their room.

    Args:
        workspace: A workspace's name, or its folder.
        dry_run: Decide everything and change nothing.
        refresh: Do not answer a dry run from the cache.
        now: The clock, for replays.
        skip_review: Act at once, though the policy asks for review.
    """
    options = Options(skip_review=skip_review)
    if dry_run:
        return in_dry_run(workspace, "promote", options, now, refresh)
    return in_run(workspace, "promote", options, now, _taking(verbs.PROMOTING))


@flow(name="sweep", flow_run_name="sweep {workspace}", persist_result=False)
def sweep(
    workspace: str,
    dry_run: bool = False,
    refresh: bool = False,
    page_size: int | None = None,
    accept_policy: bool = False,
    restart: bool = False,
    now: datetime | None = None,
    skip_review: bool = False,
) -> RunResult:
    """Archive the memories that are due.

    Args:
        workspace: A workspace's name, or its folder.
        dry_run: Decide everything and change nothing.
        refresh: Do not answer a dry run from the cache.
        page_size: Memories in each transaction.
        accept_policy: First recompute due times under a changed retention rule.
        restart: Ignore the saved cursor.
        now: The clock, for replays.
        skip_review: Act at once, though the policy asks for review.
    """
    options = Options(page_size, accept_policy=accept_policy, restart=restart, skip_review=skip_review)
    if dry_run:
        return in_dry_run(workspace, "sweep", options, now, refresh)
    return in_run(workspace, "sweep", options, now, _taking(verbs.SWEEPING))


@flow(name="retry", flow_run_name="retry {workspace} {run_id}", persist_result=False)
def retry(
    workspace: str, run_id: str, page: int | None = None, now: datetime | None = None, skip_review: bool = False
) -> RunResult:
    """Redo the failed pages of a run, against the evidence as it is now.

    Args:
        workspace: A workspace's name, or its folder.
        run_id: The run's id, from `slowwave runs` or the title of its report.
        page: Only this page.
        now: The clock, for replays.
        skip_review: Act at once, though the policy asks for review.
    """

    def steps(run: Run) -> None:
        run_pages(run, failed_work(run, run_id, page))
        if update_earlier_run(run, run_id, return_state=True).is_failed():
            warn_of_artifacts(run.session)

    return in_run(workspace, "retry", Options(skip_review=skip_review), now, steps)


def _taking(within_a_dream: tuple[Stage, ...]) -> Steps:
    if is_part_of_a_dream():
        return lambda run: run_stages(run, within_a_dream)
    return lambda run: run_stages(run, verbs.stages_of(run.session, run.verb, run.options))
