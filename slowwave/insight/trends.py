"""A workspace over time, as frames with a row for each local day."""

from datetime import date, datetime, time, timedelta

import pandas as pd

from slowwave.retention.state import Status
from slowwave.session import Session
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

DAYS_AHEAD = 90
_MOST_DAYS_BACK = 365


def status_counts(session: Session) -> dict[str, int]:
    counts = {row["status"]: row["count"] for row in session.store.rows(SQL["statuses"])}
    return {status.value: counts.get(status, 0) for status in Status}


def statuses_by_day(session: Session) -> pd.DataFrame:
    """At the end of each day. Counted back from the present, so that pruned decisions do no harm."""
    first = session.store.value(SQL["first_created"])
    if first is None:
        return pd.DataFrame()
    start = min(max(session.local_day(first), _earliest_day(session)), session.today)
    # One more than is shown: it takes whatever lies after today, as it may under --now.
    days = _days_from(start, (session.today - start).days + 2)
    midnights = _midnights(session, days)
    rows = session.store.rows(SQL["status_changes"], since=midnights[0], midnights=midnights)
    current = pd.Series(status_counts(session))
    changes = _by_day(rows, days, "status", "change").reindex(columns=current.index, fill_value=0)
    return (changes.cumsum() - changes.sum() + current).iloc[:-1]


def budget_by_day(session: Session, used_now: int) -> pd.DataFrame:
    """The size of MEMORY.md and its budget, after each day's last promotion and now."""
    (since,) = _midnights(session, [_earliest_day(session)])
    rows = session.store.rows(SQL["file_sizes"], since=since, now=session.now)
    sizes = {session.local_day(row["started_at"]): (row["used"], row["budget"]) for row in rows}
    if used_now or sizes:
        sizes[session.today] = (used_now, session.policy.promotion.budget_chars)
    return pd.DataFrame(list(sizes.values()), index=pd.DatetimeIndex(list(sizes)), columns=["used", "budget"])


def due_by_day(session: Session) -> pd.DataFrame:
    """From today through the next `DAYS_AHEAD` days, with a column for each reason."""
    *days, after = _days_from(session.today, DAYS_AHEAD + 2)
    *midnights, end = _midnights(session, [*days, after])
    return _by_day(session.store.rows(SQL["due"], midnights=midnights, end=end), days, "reason", "count")


def _earliest_day(session: Session) -> date:
    return session.today - timedelta(days=min(session.policy.history.keep_days, _MOST_DAYS_BACK) - 1)


def _days_from(first: date, count: int) -> list[date]:
    return [first + timedelta(days=offset) for offset in range(count)]


def _midnights(session: Session, days: list[date]) -> list[datetime]:
    return [session.in_zone(datetime.combine(day, time())) for day in days]


def _by_day(rows: list[Row], days: list[date], column: str, value: str) -> pd.DataFrame:
    """Each row's `day` is a position in `days`."""
    table = pd.DataFrame(rows, columns=["day", column, value]).pivot(index="day", columns=column, values=value)
    return table.reindex(range(len(days))).fillna(0).astype(int).set_axis(pd.DatetimeIndex(days))
