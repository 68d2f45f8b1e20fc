"""Reads a policy's cron `schedule`, so that slowwave and Prefect agree on when it fires.

cronsim reads it as Debian's cron does. Prefect reads shorthands in other ways, so it is given the plain values.
"""

import re
from collections.abc import Set
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_LONGEST_MONTHS = dict(enumerate((31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31), 1))
_LARGEST_CLOCK_CHANGE = timedelta(hours=2)
_EVERY_DAY = frozenset(range(1, 32))


@dataclass(frozen=True, slots=True)
class Cron:
    """A cron schedule as Prefect takes it."""

    expression: str
    day_or: bool = True
    """If true, a date need match only the day of the month or the weekday; if false, both."""


def next_time(schedule: str, zone: ZoneInfo, after: datetime) -> datetime | None:
    """Return when the schedule next fires after `after`, or None if it never does.

    As in Prefect, a time that daylight saving skips is delayed by the gap, and a repeated time fires once.
    """
    earliest = None
    for wall in CronSim(schedule, after.astimezone(zone).replace(tzinfo=None) - _LARGEST_CLOCK_CHANGE):
        time = wall.replace(tzinfo=zone).astimezone(UTC)
        if time > after:
            earliest = min(time, earliest or time)
            if time.astimezone(zone).replace(tzinfo=None) == wall:
                break
    return earliest


def for_prefect(schedule: str) -> tuple[Cron, ...]:
    """Translate a schedule into Prefect cron schedules that fire at the same times, or raise ValueError."""
    typed = schedule.upper().split()
    if len(typed) != 5:
        raise ValueError(f"{len(typed)} fields")
    try:
        read = CronSim(schedule, datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(str(error)) from None
    clock = f"{_field(typed[0], read.minutes, 60)} {_field(typed[1], read.hours, 24)}"
    months = _field(typed[3], read.months, 12)
    if (typed[2], typed[4]) == ("L", "*") or (typed[2] == "*" and re.fullmatch(r"[0-6A-Z]+#[1-4]", typed[4])):
        return (Cron(f"{clock} {typed[2]} {months} {typed[4]}"),)
    weekdays = {day % 7 for day in read.weekdays if isinstance(day, int)}
    if min(read.days) < 1 or not all(isinstance(day, int) for day in read.weekdays):
        raise ValueError("An L, W or # that Prefect would read otherwise")
    if not read.day_and and (read.days == _EVERY_DAY or len(weekdays) == 7):
        return (Cron(f"{clock} * {months} *"),)
    possible = {day for day in read.days if day <= max(_LONGEST_MONTHS[month] for month in read.months)}
    if not possible:
        raise ValueError("A day that those months lack")
    on_weekdays = _field(typed[4], weekdays, 7)
    day_or = not read.day_and or on_weekdays == "*" or read.days == _EVERY_DAY
    # Prefect skips the first days of March when it looks for 30 or 31 February, so those days get their own schedule.
    if 2 in read.months and min(possible) <= 2 and 29 not in possible and (late := possible & {30, 31}):
        return (
            Cron(f"{clock} {_listed(possible - late)} {months} {on_weekdays}", day_or),
            Cron(f"{clock} {_listed(late)} {months} {on_weekdays}", day_or),
        )
    return (Cron(f"{clock} {_field(typed[2], read.days, 31)} {months} {on_weekdays}", day_or),)


def _field(typed: str, values: Set[int], size: int) -> str:
    if len(values) == size:
        return "*"
    return typed if len(values) > 1 and re.fullmatch(r"\*/\d+|\d+-\d+", typed) else _listed(values)


def _listed(values: Set[int]) -> str:
    return ",".join(map(str, sorted(values)))
