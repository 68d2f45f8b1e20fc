"""The result types of `replay`, and their rendering as text."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from slowwave.results import Notice, Result
from slowwave.text import counted

_WANTED_SHOWN = 10
_MOST_WEEKS_SHOWN = 16


class Night(Result):
    day: date
    """The day after which this night's dream ran."""
    entries: int
    chars: int
    archived: int
    recalls: int
    """How many recalls in the next seven days were of memories known by this night."""
    held: int
    """How many of those recalls were of a memory that was in MEMORY.md."""
    churn: float | None
    """The share, by length, of the previous night's entries that were removed. None if there were no entries."""
    newest_first_held: int
    newest_first_churn: float | None


class Measures(Result):
    held_share: float | None
    """The share of recalls whose memory was already in MEMORY.md, or None if there were no recalls."""
    churn: float | None
    """The share of the entries that were removed in a night, averaged over the nights."""


class WantedAgain(Result):
    id: str
    text: str
    reason: str
    archived_on: date
    wanted_on: date


class Replay(Result):
    policy: str
    budget_chars: int
    slowwave: Measures
    newest_first: Measures
    archived: int
    wanted_again: list[WantedAgain]
    """The memories that the policy archived, and that were later recalled or found helpful."""
    nights: list[Night]
    warnings: list[Notice]

    def frame(self) -> pd.DataFrame:
        """Return a pandas frame with a row for each night."""
        return frame_of(self.nights)

    def lines(self) -> list[str]:
        if not self.nights:
            return ["There is nothing to replay: the workspace has no notes and no written memories."]
        ours, baseline = self.slowwave, self.newest_first
        return [
            f"Replayed {counted(len(self.nights), 'night')}, {self.nights[0].day} to {self.nights[-1].day}, "
            f"under {self.policy}, with {self.budget_chars:,} characters.",
            "",
            f"{'':30}{'slowwave':>10}{'newest first':>14}",
            f"{'Recalls held, a week ahead':30}{_percent(ours.held_share):>10}{_percent(baseline.held_share):>14}",
            f"{'File replaced in a night':30}{_percent(ours.churn):>10}{_percent(baseline.churn):>14}",
            "",
            *self._period_lines(),
            "",
            f"Archived {self.archived:,}; {len(self.wanted_again):,} wanted again.",
            *(
                f"  {m.id}  {m.reason} on {m.archived_on}, wanted on {m.wanted_on}  {m.text}"
                for m in self.wanted_again[:_WANTED_SHOWN]
            ),
            *["  --json lists them all."] * (len(self.wanted_again) > _WANTED_SHOWN),
            "Nothing was changed.",
        ]

    def _period_lines(self) -> Iterator[str]:
        nights = self.frame()
        by_week = len(nights) <= 7 * _MOST_WEEKS_SHOWN
        yield f"{'NIGHTS FROM':11}{'ENTRIES':>9}{'CHARS':>8}{'HELD':>8}{'NEWEST FIRST':>14}{'CHURN':>8}"
        for _, period in nights.resample("7D" if by_week else "MS"):
            ours, baseline, last = measure(period), measure(period, "newest_first_"), period.iloc[-1]
            yield (
                f"{period.index[0]:%Y-%m-%d} {last.entries:>9,.0f}{last.chars:>8,.0f}{_percent(ours.held_share):>8}"
                f"{_percent(baseline.held_share):>14}{_percent(ours.churn):>8}"
            )


def frame_of(nights: list[Night]) -> pd.DataFrame:
    frame = pd.DataFrame([dict(night) for night in nights], columns=list(Night.model_fields))
    frame = frame.astype({"day": "datetime64[s]", "churn": float, "newest_first_churn": float})
    return frame.set_index("day")


def measure(nights: pd.DataFrame, prefix: str = "") -> Measures:
    recalls, churn = nights["recalls"].sum(), nights[f"{prefix}churn"].mean()
    return Measures(
        held_share=nights[f"{prefix}held"].sum() / recalls if recalls else None,
        churn=None if pd.isna(churn) else churn,
    )


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
