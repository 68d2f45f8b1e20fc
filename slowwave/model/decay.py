"""How fast a memory fades. Strength is 1 at its latest use, and halves with every half-life."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Self
from zoneinfo import ZoneInfo

from slowwave.model.tally import Tally
from slowwave.policy import Policy

RULE_VERSION = 1
"""The version of the decay formulas. A stored row with another version counts as faulty (see `fragments.sql`)."""

STALE_BELOW = 1 / 8

_SPACED_RECALL_GAIN = 0.5
_HELPFUL_GAIN = 1.5
_UNHELPFUL_LOSS = 0.25


@dataclass(frozen=True, slots=True)
class Rule:
    """The policy settings that decide when a memory is archived. Each lifecycle row stores those that it used."""

    half_life_days: int
    grace_days: int
    zone: ZoneInfo

    @classmethod
    def of(cls, policy: Policy) -> Self:
        return cls(policy.retention.half_life_days, policy.retention.grace_days, policy.zone)

    def __str__(self) -> str:
        return f"{self.half_life_days} {self.grace_days} {self.zone.key}"


@cache
def parse_rule(stored: str) -> Rule | None:
    try:
        half_life, grace, zone = stored.split()
        rule = Rule(int(half_life), int(grace), ZoneInfo(zone))
    except (KeyError, ValueError, OSError):
        return None
    return rule if rule.half_life_days > 0 and rule.grace_days > 0 else None


def half_life(tally: Tally, rule: Rule) -> timedelta:
    """Return a memory's half-life, which recalls and helpful feedback lengthen. Recalls count once per day."""
    gain = 1 + _SPACED_RECALL_GAIN * math.log1p(tally.recall_days) + _HELPFUL_GAIN * math.log1p(tally.helpful)
    loss = 1 + _UNHELPFUL_LOSS * math.log1p(tally.unhelpful)
    return timedelta(days=rule.half_life_days * gain / loss)


def last_use(period_start: datetime, tally: Tally) -> datetime:
    uses = (tally.last_sighted_at, tally.last_recalled_at, tally.last_helpful_at)
    return max([period_start, *filter(None, uses)])


def strength(period_start: datetime, tally: Tally, rule: Rule, at: datetime) -> float:
    return math.pow(0.5, max((at - last_use(period_start, tally)) / half_life(tally, rule), 0))


def fades_at(period_start: datetime, tally: Tally, rule: Rule) -> datetime:
    """Return the time at which the memory's strength falls to `STALE_BELOW`."""
    return last_use(period_start, tally) + half_life(tally, rule) * -math.log2(STALE_BELOW)
