"""Draw the manual's decay curves from the retention model.

usage: python benchmarks/decay_plot.py
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from matplotlib.figure import Figure

from slowwave.model.decay import STALE_BELOW, Rule, strength
from slowwave.model.tally import Tally
from slowwave.policy import Policy

BORN = datetime(2026, 1, 1, tzinfo=UTC)
HISTORIES = {
    "never used": ([], []),
    "recalled on days 30, 90 and 170": ([30, 90, 170], []),
    "marked helpful on day 60": ([], [60]),
}


def curve(recalls: list[int], helpful: list[int]) -> list[float]:
    """Day by day, until it falls due."""
    rule, strengths = Rule.of(Policy()), [1.0]
    while strengths[-1] > STALE_BELOW:
        day = len(strengths)
        recalled, helped = ([BORN + timedelta(d) for d in days if d <= day] for days in (recalls, helpful))
        tally = Tally(
            recall_days=len(recalled),
            helpful=len(helped),
            last_recalled_at=max(recalled, default=None),
            last_helpful_at=max(helped, default=None),
        )
        strengths.append(strength(BORN, tally, rule, BORN + timedelta(day)))
    return strengths


def main() -> None:
    figure = Figure(figsize=(7.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for label, history in HISTORIES.items():
        strengths = curve(*history)
        axes.plot(strengths, label=f"{label}: due on day {len(strengths) - 1}")
    axes.axhline(STALE_BELOW, color="grey", linestyle=":")
    axes.set(xlabel="Days since it was first seen", ylabel="Strength", xlim=(0, 730), ylim=(0, 1.05))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs/images/decay.png", dpi=110)


if __name__ == "__main__":
    main()
