"""Runs as they were recorded."""

import shlex
from collections.abc import Sequence

from slowwave.errors import InputError, NotFoundError
from slowwave.results import Decision, FailedPage, RunRecord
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
            "pruned. `slowwave runs` lists them, and -w chooses the workspace."
        )
    if len(matches) > 1:
        raise InputError(f"Several runs start with '{prefix}': {', '.join(matches)}. Give more of the id.")
    return str(matches[0])
