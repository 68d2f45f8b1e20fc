"""The report's plots, as SVG in data URLs. Their colours read on a light page and on a dark one."""

import base64
from collections.abc import Callable
from io import BytesIO

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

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
    """With the last day's end, so that it too has a width."""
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
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
