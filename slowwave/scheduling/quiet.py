"""Quiet dreams: knowing that a dream would have nothing to do, without running it.

A whole dream that leaves no work behind begins a quiet period. Until the store, the files or the calendar bring
something new, each further dream only adds a row to the runs.
"""

import secrets
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import partial

from slowwave.chain import ChainRun
from slowwave.dream import Dream
from slowwave.hosts import registry
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.eligibility import objection
from slowwave.results import RunResult
from slowwave.settings import Settings
from slowwave.store.connections import Connection, Row
from slowwave.store.decisions import kept_rooms
from slowwave.store.queries import queries_beside
from slowwave.store.runs.run import ALWAYS_COUNTED
from slowwave.store.session import session_of
from slowwave.store.store import Lock, Store, as_json
from slowwave.store.workspaces import Registration
from slowwave.text import digest
from slowwave.timeouts import in_time

SQL = queries_beside(__file__)

AT_ONCE = 500
"""The most workspaces in one transaction. Each takes a lock, and PostgreSQL has room for only a few thousand."""

_SECONDS_TO_CHECK = 5
"""A workspace whose files or extensions take longer to answer gets a whole dream, so that it delays no other."""
_LONGEST_DAYS = 7
"""The longest quiet period. It bounds the wait for changes that nothing here detects, such as history growing old."""
_STANDING_COUNTS = frozenset(
    {"notes", "ranked", "candidates", "entries", "suggested", "waiting", "remaining", "file_chars", "budget_chars"}
)
_STANDING_WARNINGS = frozenset(
    {"budget_full", "expired_but_pinned", "file_outgrown", "hand_written_outdated", "link_broken"}
    | {"index_contradicted", "index_duplicate", "index_line_missing", "index_link_dead"}
    | {"judge_alone", "notes_folder_missing", "owners_lines_exceed_budget", *registry.STANDING_WARNINGS}
)
"""Warnings that every dream repeats until the owner acts. After any other warning, the next dream is a whole one."""


def whole_dream(run: ChainRun) -> RunResult:
    """Walk the whole chain, and begin a quiet period unless work is left or anything changed during the dream."""
    dream, session, store = run.dream, run.session, run.dream.store
    revision, inputs = store.revision() - store.own_revisions, _outside_inputs(dream)
    result = run.walk()
    if inputs and result.run_id and not run.is_resumed and _left_no_work(dream, result):
        files, text = inputs
        for replaced, written in () if _is_all_stored(dream) else dream.file.writes:
            text = written if replaced == text else text
        store.execute(
            SQL["begin"],
            run=result.run_id,
            revision=revision + store.own_revisions,
            inputs=_digest(files, text),
            since=session.now,
            until=_end_of_period(dream),
        )
    return result


def quiet_dreams(
    connection: Connection, among: Sequence[Registration], settings: Settings, now: datetime | None
) -> dict[int, RunResult]:
    """Record a quiet dream for each workspace that is in a quiet period, and return the results by workspace id.

    Give it at most `AT_ONCE` workspaces.
    """
    periods = {
        row["id"]: row for row in connection.execute(SQL["current_periods"], {"ids": [each.id for each in among]})
    }
    checks = {
        each: partial(_start_if_quiet, connection, each, periods[each.id], settings, now)
        for each in among
        if each.id in periods
    }
    results, rows = {}, []
    for workspace, started_at in in_time(checks, _SECONDS_TO_CHECK).items():
        if started_at:
            results[workspace.id] = result = _quiet_result(workspace, periods[workspace.id], secrets.token_hex(4))
            rows.append({**periods[workspace.id], **dict(result), "started_at": started_at})
    return {id: results[id] for id in _record(connection, rows)}


def dry_quiet_dream(dream: Dream) -> RunResult | None:
    """Return the result that `quiet_dreams` would record, or None if a whole dream is needed."""
    period = dream.store.row(SQL["current_periods"], ids=[dream.store.workspace_id])
    return _quiet_result(dream.session.workspace, period, None) if period and _still_quiet(period, dream) else None


def _outside_inputs(dream: Dream) -> tuple[str, str | None] | None:
    """Return a fingerprint of what a dream reads outside the store, and the text of the memory file.

    Returns None if they cannot be read. A whole dream then meets the same fault, and reports it.
    """
    folder = dream.session.workspace.folder
    try:
        if _is_all_stored(dream):
            return dream.rules_digest(), None
        if folder and not folder.is_dir():
            return None
        return dream.rules_digest() + dream.files_digest(), dream.file.text()
    except Exception:
        return None


def _is_all_stored(dream: Dream) -> bool:
    return dream.session.workspace.folder is None and not dream.settings.extensions


def _digest(files: str, text: str | None) -> str:
    return digest(files, repr(text))


def _left_no_work(dream: Dream, result: RunResult) -> bool:
    return (
        result.status == "completed"
        and all(warning.code in _STANDING_WARNINGS for warning in result.warnings)
        and not (result.counts.get("waiting") or dream.session.left_for_later)
        and not dream.store.value(SQL["has_loose_ends"], run=result.run_id)
        and not dream.editor.has_work()
    )


def _end_of_period(dream: Dream) -> datetime:
    """Return when the quiet period ends: when a memory falls due, an entry lapses, or reserved room becomes free."""
    session, policy, store = dream.session, dream.policy, dream.store
    entries = shortlist.records(session, dream.judge, shortlist.always_ranked(store))
    *sooner, last = (session.today + timedelta(n + 1) for n in range(min(_LONGEST_DAYS, policy.history.keep_days)))
    lapsing = [each for each in entries if each.candidate.promoted and objection(each, policy.promotion, last)]
    day = next((day for day in sooner if any(objection(each, policy.promotion, day) for each in lapsing)), last)
    last_days = [*map(date.fromisoformat, kept_rooms(session).values()), *(each.expires_on for each in entries)]
    day = min([day, *(each + timedelta(1) for each in last_days if each and session.today <= each < day)])
    freed = store.value(SQL["room_freed"], now=session.now, held=timedelta(days=session.rule.half_life_days))
    return min(filter(None, [datetime.combine(day, time(), policy.zone), store.value(SQL["first_due"]), freed]))


def _start_if_quiet(
    connection: Connection, workspace: Registration, period: Row, settings: Settings, now: datetime | None
) -> datetime | None:
    """Return the time at which the workspace's quiet dream starts, or None if it needs a whole one."""
    try:
        policy = workspace.policy(settings)
        dream = Dream(session_of(Store(connection, workspace.id), workspace, policy, now), policy, settings)
    except Exception:  # Its whole dream will report this. It must not stop the other workspaces.
        return None
    return dream.session.now if _still_quiet(period, dream) else None


def _still_quiet(period: Row, dream: Dream) -> bool:
    inputs = _outside_inputs(dream) if period["since"] <= dream.session.now < period["until"] else None
    return inputs is not None and _digest(*inputs) == period["inputs"]


def _quiet_result(workspace: Registration, period: Row, run_id: str | None) -> RunResult:
    """Build a result that repeats those counts and warnings of the last whole dream that are still true."""
    standing = {name: count for name, count in period["counts"].items() if name in _STANDING_COUNTS}
    return RunResult(
        run_id=run_id,
        verb="dream",
        workspace=workspace.name,
        status="completed",
        dry_run=run_id is None,
        counts=dict.fromkeys(ALWAYS_COUNTED, 0) | standing | {"quiet": 1},
        warnings=period["warnings"],
    )


def _record(connection: Connection, rows: list[Row]) -> list[int]:
    """Store the runs, except in workspaces that are busy or have changed since. Returns the ids of the others."""
    if not rows:
        return []
    with connection.transaction():
        locked = connection.execute(SQL["lock_idle"], {"ids": [row["id"] for row in rows], "lock": Lock.RUN})
        parameters = {"rows": as_json(rows), "locked": [row["id"] for row in locked]}
        return [row["workspace_id"] for row in connection.execute(SQL["record"], parameters)]
