"""Reads the stored history of runs."""

import secrets
from collections.abc import Sequence

from slowwave.errors import InputError, NotFoundError
from slowwave.results import Decision, FailedPage, RunRecord, RunResult
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store, as_json
from slowwave.store.workspaces import in_shell
from slowwave.text import one_line

SQL = queries_beside(__file__)

SAMPLED_ACTIONS = ("promoted", "demoted", "reworded", "archived", "quarantined", "restored", "set_aside")
_SAMPLE_SIZE = 100
# Stores and exports may hold failed pages under names that their stages no longer have.
_RENAMED_STAGES = {"edits": "hand edits", "tidy": "leftovers"} | {
    f"propose {verb}": "propose" for verb in ("repair", "promote", "sweep", "edit")
}


def recent_runs(session: Session, limit: int) -> list[RunRecord]:
    """Return the workspace's latest runs, newest first."""
    rows = session.store.rows(SQL["recent"], limit=limit, run_lock=Lock.RUN)
    return [RunRecord(**row, failed_pages=failed_pages(session, row["id"])) for row in rows]


def record_failed_start(store: Store, result: RunResult, flow_run_id: str) -> None:
    """Record a flow run that failed before its run could begin, unless it has a row already."""
    store.execute(
        SQL["failed_start"],
        run=secrets.token_hex(4),
        verb=result.verb,
        error=result.warnings[0].message,
        counts=as_json(result.counts),
        flow_run=flow_run_id,
    )


def recorded_result(session: Session, run_id: str) -> tuple[RunResult, str | None]:
    """Return a run's result as currently stored, and the id of its Prefect flow run."""
    (row,) = session.store.table("runs").where(id=run_id).read("verb", "status", "counts", "warnings", "flow_run_id")
    flow_run_id = row.pop("flow_run_id")
    pages, decisions = failed_pages(session, run_id), sample_decisions(session.store, [run_id])
    result = RunResult(**row, run_id=run_id, workspace=session.workspace.name, failed_pages=pages, decisions=decisions)
    return result, flow_run_id


def failed_pages(session: Session, run_id: str, *, optional_too: bool = False) -> list[FailedPage]:
    statuses = ["failed", "skipped"] if optional_too else ["failed"]
    command = f"slowwave retry {run_id} {in_shell(session.workspace.name, '-w')} --page"
    rows = session.store.rows(SQL["failed_pages"], run=run_id, statuses=statuses)
    rows = [row | {"stage": _RENAMED_STAGES.get(row["stage"], row["stage"])} for row in rows]
    return [FailedPage(**row, command=f"{command} {row['id']}") for row in rows]


def sample_decisions(store: Store, run_ids: Sequence[str]) -> list[Decision]:
    """Return a sample of the decisions that these runs made: up to 100 for each kind of action."""
    rows = store.rows(SQL["sample"], runs=list(run_ids), actions=list(SAMPLED_ACTIONS), size=_SAMPLE_SIZE)
    return [Decision(**row) for row in rows]


def resolve_run(session: Session, prefix: str) -> str:
    """Return the id of the run that has this id prefix. Raises InputError if none or several do."""
    runs = session.store.table("runs")
    alike = runs.where(runs["id"].startswith(one_line(prefix), autoescape=True))
    matches = alike.values("id", limit=10) if prefix else []
    if not matches:
        raise NotFoundError(
            f"The workspace '{session.workspace.name}' has no run '{one_line(prefix)}'; an old one may have been "
            "pruned. Check the workspace, and the id against `slowwave runs`."
        )
    if len(matches) > 1:
        raise InputError(f"Several runs start with '{prefix}': {', '.join(matches)}. Give more of the id.")
    return str(matches[0])


def pages_to_redo(session: Session, prefix: str, page_id: int | None) -> tuple[str, list[FailedPage]]:
    run_id = resolve_run(session, prefix)
    if page_id is not None and not session.store.table("pages").where(run_id=run_id, number=page_id).exist():
        raise NotFoundError(f"Run {run_id} has no page {page_id}. `slowwave runs` lists its failed pages.")
    pages = [page for page in failed_pages(session, run_id, optional_too=True) if page_id in (None, page.id)]
    if not pages:
        session.warn("nothing_to_retry", f"Run {run_id} has no such failed page left, so nothing was done.")
    return run_id, pages


def recorded_flow_runs(store: Store) -> list[str]:
    return [id for id in store.table("runs").values("flow_run_id") if id]
