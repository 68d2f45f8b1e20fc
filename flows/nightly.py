"""The flows. Deployments store these paths, and the UI shows these parameters."""

from datetime import datetime

from prefect import flow

from slowwave.flows.outcome import carry_out
from slowwave.results import RunResult
from slowwave.store.runs.stage import Options


@flow(name="dream", flow_run_name="dream {workspace}", persist_result=False)
def dream(workspace: str, dry_run: bool = False, refresh: bool = False, now: datetime | None = None) -> RunResult:
    """The nightly run: ingest, import, repair, consolidate, promote, sweep and report.

    Args:
        workspace: A workspace's name, or its folder.
        dry_run: Decide everything and change nothing.
        refresh: Do not answer a dry run from the cache.
        now: The clock, for replays.
    """
    return carry_out(workspace, "dream", Options(), now, dry_run, refresh)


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
    return carry_out(workspace, "repair", options, now, dry_run, refresh)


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
    return carry_out(workspace, "promote", options, now, dry_run, refresh)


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
    return carry_out(workspace, "sweep", options, now, dry_run, refresh)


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
    return carry_out(workspace, "retry", Options(skip_review=skip_review, run_id=run_id, page=page), now)
