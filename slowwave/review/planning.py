"""Learning what a verb would decide, by running it on scratch state."""

from pathlib import Path

from slowwave.errors import PageError
from slowwave.ingest.stage import INGEST
from slowwave.results import RunResult
from slowwave.retention import sweep
from slowwave.review.plan import Plan, replaceable, write_plan
from slowwave.runs import proposals
from slowwave.runs.changes import Change, changes_made, stamped, with_texts
from slowwave.runs.rehearsal import run_stages
from slowwave.runs.stage import Options
from slowwave.session import Session, open_session
from slowwave.store import verdicts
from slowwave.text import counted

_HOUSEKEEPING = ("dangling", "invalid", "restored")


def save_plan(scratch: Session, out: Path) -> RunResult:
    scratch.require_enabled()
    replaceable(out)  # before the wait
    result, changes = _rehearse(scratch)
    workspace = scratch.workspace
    plan = Plan(
        workspace=workspace.name,
        workspace_key=workspace.salt,
        made_at=scratch.now,
        diff=result.diff.split("\n") if result.diff else [],
        changes=with_texts(scratch.store, changes),
    )
    write_plan(out, plan)
    return result.model_copy(update={"counts": result.counts | {"planned": len(changes)}})


def propose(session: Session, verb: str, options: Options) -> None:
    """Put what the verb would decide now in the place of its earlier proposals."""
    if options.restart:
        session.store.set_mark(sweep.MARK, None)
    with open_session(session.workspace.reference, session.now, scratch=True) as scratch:
        result, changes = _rehearse(scratch, verb, options)
        passed_over = verdicts.stored(scratch.store)
    for page in result.failed_pages:
        if page.stage != INGEST.name:  # an unreadable note has failed in the run itself
            raise PageError(f"the {page.stage} stage failed: {page.error}")
    with session.transaction():
        proposals.renew(session, verb, changes)
        verdicts.replace_all(session.store, passed_over)
    session.counts["proposed"] = len(changes)
    for warning in result.warnings:
        session.warn(warning.code, warning.message)
    if changes:
        session.warn(
            "review_pending",
            f"The policy asks for review, so this {verb} only proposed. `slowwave review` goes through its "
            f"{counted(len(changes), 'change')}.",
        )
    elif verb == "repair" and any(result.counts.get(name) for name in _HOUSEKEEPING):
        session.warn(
            "review_pending",
            "The policy asks for review, so this repair changed nothing. What it found needs no choice; "
            "`slowwave repair --skip-review` sees to it.",
        )


def _rehearse(scratch: Session, verb: str = "dream", options: Options | None = None) -> tuple[RunResult, list[Change]]:
    result = run_stages(scratch, verb, options)
    return result, stamped(scratch.store, changes_made(scratch))
