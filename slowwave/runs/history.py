"""Runs as they were recorded."""

import shlex
from collections.abc import Sequence

from slowwave.errors import InputError, NotFoundError
from slowwave.results import Decision, FailedPage, RunRecord, RunResult
from slowwave.session import Session
from slowwave.store.queries import queries_beside
from slowwave.text import one_line

SQL = queries_beside(__file__)

SAMPLED_ACTIONS = ("promoted", "demoted", "archived", "quarantined", "restored", "set_aside")
_SAMPLE_SIZE = 100


def recent_runs(session: Session, limit: int) -> list[RunRecord]:
    """Newest first."""
    rows = session.store.rows(SQL["recent"], limit=limit)
    return [RunRecord(**row, failed_pages=failed_pages(session, row["id"])) for row in rows]


def recorded_result(session: Session, run_id: str) -> tuple[RunResult, str | None]:
    """As the run stands now, and the id of its flow run."""
    (row,) = session.store.rows(SQL["one"], run=run_id)
    flow_run_id = row.pop("flow_run_id")
    pages, decisions = failed_pages(session, run_id), sample_decisions(session, [run_id])
    result = RunResult(**row, run_id=run_id, workspace=session.workspace.name, failed_pages=pages, decisions=decisions)
    return result, flow_run_id


def failed_pages(session: Session, run_id: str) -> list[FailedPage]:
    command = f"slowwave retry {run_id} -w {shlex.quote(session.workspace.name)} --page"
    rows = session.store.rows(SQL["failed_pages"], run=run_id)
    return [FailedPage(**row, command=f"{command} {row['id']}") for row in rows]


def sample_decisions(session: Session, run_ids: Sequence[str]) -> list[Decision]:
    """Up to a hundred of each action."""
    rows = session.store.rows(SQL["sample"], runs=list(run_ids), actions=list(SAMPLED_ACTIONS), size=_SAMPLE_SIZE)
    return [Decision(**row) for row in rows]


def resolve_run(session: Session, prefix: str) -> str:
    """The id of the one run whose id starts this way."""
    matches = session.store.column(SQL["by_prefix"], prefix=one_line(prefix)) if prefix else []
    if not matches:
        raise NotFoundError(
            f"The workspace '{session.workspace.name}' has no run '{one_line(prefix)}'; an old one may have been "
            "pruned. Check the workspace, and the id against `slowwave runs`."
        )
    if len(matches) > 1:
        raise InputError(f"Several runs start with '{prefix}': {', '.join(matches)}. Give more of the id.")
    return str(matches[0])
