"""Daily trends of a workspace, as pandas frames and as SVG plots that suit light and dark pages."""

import base64
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from io import BytesIO

import matplotlib
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from slowwave.model.state import Status
from slowwave.policy import Policy
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store

SQL = queries_beside(__file__)

DAYS_AHEAD = 90
_MOST_DAYS_BACK = 365
_GREY, _BLUE, _AMBER, _ROSE, _TEAL = "#7f8694", "#5b7cf0", "#d9952b", "#d9667f", "#2fa598"
_COLOURS = {
    "active": _BLUE,
    "quarantined": _AMBER,
    "archived": _GREY,
    "stale": _BLUE,
    "expired": _TEAL,
    "dangling": _AMBER,
    "retracted": _ROSE,
}
_DAY = pd.Timedelta(days=1)
_FEWEST_DAYS = 7


def status_counts(store: Store) -> dict[str, int]:
    counts = {row["status"]: row["count"] for row in store.rows(SQL["statuses"])}
    return {status.value: counts.get(status, 0) for status in Status}


def statuses_by_day(session: Session, policy: Policy) -> pd.DataFrame:
    """Return how many memories had each status at the end of each day, counting back from the present."""
    first = session.store.table("memories").read("created_at", order="created_at", limit=1)
    if not first:
        return pd.DataFrame()
    start = min(max(session.local_day(first[0]["created_at"]), _earliest_day(session, policy)), session.today)
    # One extra day collects any changes after today, which can exist under --now.
    days = _days_from(start, (session.today - start).days + 2)
    midnights = _midnights(session, days)
    rows = session.store.rows(SQL["status_changes"], since=midnights[0], midnights=midnights)
    current = pd.Series(status_counts(session.store))
    changes = _by_day(rows, days, "status", "change").reindex(columns=current.index, fill_value=0)
    return (changes.cumsum() - changes.sum() + current).iloc[:-1]


def budget_by_day(session: Session, policy: Policy, used_now: int) -> pd.DataFrame:
    """Return the size of MEMORY.md and its budget after each day's last promotion, and now."""
    (since,) = _midnights(session, [_earliest_day(session, policy)])
    rows = session.store.rows(SQL["file_sizes"], since=since, now=session.now)
    sizes = {session.local_day(row["started_at"]): (row["used"], row["budget"]) for row in rows}
    if used_now or sizes:
        sizes[session.today] = (used_now, policy.promotion.budget_chars)
    return pd.DataFrame(list(sizes.values()), index=pd.DatetimeIndex(list(sizes)), columns=["used", "budget"])


def due_by_day(session: Session) -> pd.DataFrame:
    """Return how many memories fall due on each of the coming days, with a column for each reason."""
    *days, after = _days_from(session.today, DAYS_AHEAD + 2)
    *midnights, end = _midnights(session, [*days, after])
    return _by_day(session.store.rows(SQL["due"], midnights=midnights, end=end), days, "reason", "count")


def _earliest_day(session: Session, policy: Policy) -> date:
    return session.today - timedelta(days=min(policy.history.keep_days, _MOST_DAYS_BACK) - 1)


def _days_from(first: date, count: int) -> list[date]:
    return [first + timedelta(days=offset) for offset in range(count)]


def _midnights(session: Session, days: list[date]) -> list[datetime]:
    return [session.in_zone(datetime.combine(day, time())) for day in days]


def _by_day(rows: list[Row], days: list[date], column: str, value: str) -> pd.DataFrame:
    """Pivot rows into a frame indexed by date. Each row's `day` is an index into `days`."""
    table = pd.DataFrame(rows, columns=["day", column, value]).pivot(index="day", columns=column, values=value)
    return table.reindex(range(len(days))).fillna(0).astype(int).set_axis(pd.DatetimeIndex(days))


def budget_plot(sizes: pd.DataFrame) -> str | None:
    def draw(axes: Axes) -> None:
        days = _as_steps(sizes)
        axes.fill_between(days.index, days["used"], step="post", color=_BLUE, alpha=0.85, linewidth=0, label="used")
        from_the_edge = days.index.insert(0, days.index[0] - _FEWEST_DAYS * _DAY)
        axes.step(from_the_edge, days["budget"].reindex(from_the_edge).bfill(), _ROSE, where="post", label="budget")

    return None if sizes.empty else _plot(draw, sizes)


def status_plot(counts: pd.DataFrame) -> str | None:
    def draw(axes: Axes) -> None:
        days, colours = _as_steps(counts), [_COLOURS[status] for status in counts.columns]
        axes.stackplot(days.index, days.T, step="post", colors=colours, alpha=0.85, linewidth=0, labels=days.columns)

    return None if counts.empty else _plot(draw, counts)


def due_plot(due: pd.DataFrame) -> str | None:
    def draw(axes: Axes) -> None:
        weeks = due.resample("7D").sum()
        below = weeks.cumsum(axis="columns") - weeks
        for reason in weeks.columns:
            colour = _COLOURS.get(reason, _GREY)
            axes.bar(weeks.index, weeks[reason], 6, below[reason], align="edge", color=colour, alpha=0.85, label=reason)

    return None if due.empty else _plot(draw, due)


def _as_steps(days: pd.DataFrame) -> pd.DataFrame:
    """Repeat the last row one day later, so that the last step of a plot has a width."""
    return days.reindex(days.index.union([days.index[-1] + _DAY]), method="ffill")


def _plot(draw: Callable[[Axes], None], days: pd.DataFrame) -> str:
    figure = Figure(figsize=(4.2, 2.5), layout="constrained")
    axes = figure.subplots()
    end = days.index[-1] + _DAY
    span = pd.date_range(min(days.index[0], end - _FEWEST_DAYS * _DAY), end)
    axes.set(xlim=(span[0], end))
    axes.set_xticks(span[1 : -1 : len(span) // 4])
    draw(axes)
    axes.set_ylim(0, max(axes.dataLim.ymax, 1) * 1.08)
    axes.xaxis.set_major_formatter(DateFormatter("%d %b"))  # type: ignore[no-untyped-call]
    axes.yaxis.set(major_locator=MaxNLocator(4, integer=True), major_formatter=StrMethodFormatter("{x:,.0f}"))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=6, labelcolor=_GREY)
    axes.grid(axis="y", color=_GREY, alpha=0.25, linewidth=0.6)
    axes.set_axisbelow(True)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, labelcolor=_GREY, handlelength=1, columnspacing=1)
    svg = BytesIO()
    # The salt and the missing date make the same data give the same bytes.
    with matplotlib.rc_context({"svg.hashsalt": "slowwave"}):
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
    # As markup, it is not screened like a user's text, which would take it for a secret.
    return Markup("data:image/svg+xml;base64,{}").format(base64.b64encode(svg.getvalue()).decode())
