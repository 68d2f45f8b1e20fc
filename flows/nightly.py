"""The flows for one workspace. Each is a chain of the tasks in `tasks/`, which run in the order given here.

Deployments store the flows' paths, and Prefect's UI shows their parameters.
"""

from datetime import datetime

from prefect import flow

from slowwave import links, tasks
from slowwave.flows.run import run_chain
from slowwave.results import RunResult
from slowwave.store.runs.stage import Options

DREAM = links.DREAM.run_by(
    [
        tasks.ingest,  # read new notes, the agent's searches and the owner's edits
        tasks.repair,  # take out of play what is faulty or has lost its source
        tasks.consolidate,  # merge repeats, supersede what was corrected, and ask the editor
        tasks.rank,  # score the candidates
        tasks.promote,  # write the best that fit to MEMORY.md
        tasks.sweep,  # archive what has grown stale
        tasks.report,  # tell the owner
    ]
)
REPAIR = links.REPAIR.run_by(DREAM.links)
PROMOTE = links.PROMOTE.run_by(DREAM.links)
SWEEP = links.SWEEP.run_by(DREAM.links)
RETRY = links.RETRY.run_by(DREAM.links)


@flow(name="dream", flow_run_name="dream {workspace}", persist_result=False)
def dream(workspace: str, dry_run: bool = False, refresh: bool = False, now: datetime | None = None) -> RunResult:
    """The nightly run: ingest, repair, consolidate, rank, promote, sweep and report.

    Args:
        workspace: A workspace's name, or its folder.
        dry_run: Show what would change, and change nothing.
        refresh: Work a dry run out anew, even if its result is cached.
        now: The time to use in place of the clock.
    """
    return run_chain(DREAM, workspace, Options(), now, dry_run, refresh)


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
        dry_run: Show what would change, and change nothing.
        refresh: Work a dry run out anew, even if its result is cached.
        accept_missing: Go on even if most notes vanished at once.
        page_size: Memories in each transaction.
        now: The time to use in place of the clock.
        skip_review: Make the changes at once, even if the policy asks for review.
    """
    options = Options(page_size, accept_missing=accept_missing, skip_review=skip_review)
    return run_chain(REPAIR, workspace, options, now, dry_run, refresh)


@flow(name="promote", flow_run_name="promote {workspace}", persist_result=False)
def promote(
    workspace: str, dry_run: bool = False, refresh: bool = False, now: datetime | None = None, skip_review: bool = False
) -> RunResult:
    """Fill MEMORY.md with the memories that earn their room.

    Args:
        workspace: A workspace's name, or its folder.
        dry_run: Show what would change, and change nothing.
        refresh: Work a dry run out anew, even if its result is cached.
        now: The time to use in place of the clock.
        skip_review: Make the changes at once, even if the policy asks for review.
    """
    options = Options(skip_review=skip_review, ask_editor=False)
    return run_chain(PROMOTE, workspace, options, now, dry_run, refresh)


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
        dry_run: Show what would change, and change nothing.
        refresh: Work a dry run out anew, even if its result is cached.
        page_size: Memories in each transaction.
        accept_policy: First recompute due times under a changed retention rule.
        restart: Start from the beginning, not from where the last sweep stopped.
        now: The time to use in place of the clock.
        skip_review: Make the changes at once, even if the policy asks for review.
    """
    options = Options(page_size, accept_policy=accept_policy, restart=restart, skip_review=skip_review)
    return run_chain(SWEEP, workspace, options, now, dry_run, refresh)


@flow(name="retry", flow_run_name="retry {workspace} {run_id}", persist_result=False)
def retry(
    workspace: str, run_id: str, page: int | None = None, now: datetime | None = None, skip_review: bool = False
) -> RunResult:
    """Walk the dream's chain, and redo only the failed pages of an earlier run, on the evidence as it is now.

    Args:
        workspace: A workspace's name, or its folder.
        run_id: The run's id, from `slowwave runs` or the title of its report.
        page: Only this page.
        now: The time to use in place of the clock.
        skip_review: Make the changes at once, even if the policy asks for review.
    """
    return run_chain(RETRY, workspace, Options(skip_review=skip_review, run_id=run_id, page=page), now)
