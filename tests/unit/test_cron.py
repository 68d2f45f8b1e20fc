"""slowwave and Prefect agree on every schedule that a policy may hold."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from prefect.server.schemas.schedules import CronSchedule

from slowwave.cron import Cron, for_prefect, next_time
from slowwave.errors import InputError
from slowwave.policy import parse_policy

COMPARED = 8
# Shortly before February ends, and before clocks change in the zones below.
STARTS = [
    datetime(*day, 20, 10, 30, tzinfo=UTC) for day in [(2027, 2, 20), (2028, 2, 20), (2027, 3, 27), (2027, 10, 30)]
]
STARTS += [datetime(2027, 10, 2, 13, 0, 30, tzinfo=UTC), datetime(2027, 3, 28, 1, 10, 30, tzinfo=UTC)]
ZONES = ["UTC", "Europe/Madrid", "Australia/Lord_Howe"]


def field(low, high, *shorthands):
    number = st.sampled_from([low, low + 1, low + 2, high - 1, high]) | st.integers(low, high)
    span = st.tuples(number, number).map(lambda ends: f"{min(ends)}-{max(ends)}")
    term = st.just("*") | number.map(str) | span
    stepped = st.tuples(term, st.sampled_from([1, 2, 3, 10, 15, 70])).map(lambda parts: f"{parts[0]}/{parts[1]}")
    terms = st.lists(st.one_of(term, stepped, *map(st.just, shorthands)), min_size=1, max_size=2)
    return st.just("*") | terms.map(",".join)


SCHEDULES = st.tuples(
    field(0, 59),
    field(0, 23),
    field(1, 31, "L", "LW"),
    field(1, 12, "feb", "JAN-mar"),
    field(0, 7, "mon-fri", "SUN", "5L", "1#2", "fri#4", "0#5"),
).map(" ".join)


def prefects_times(crons, zone, start):
    schedules = (CronSchedule(cron=cron.expression, day_or=cron.day_or, timezone=zone) for cron in crons)
    times = (time for schedule in schedules for time in asyncio.run(schedule.get_dates(COMPARED, start)))
    return sorted({datetime.fromtimestamp(time.timestamp(), UTC) for time in times})[:COMPARED]


@settings(max_examples=200)
@given(SCHEDULES, st.sampled_from(ZONES), st.sampled_from(STARTS))
@example("0 3 */2 * 1", "UTC", STARTS[0])
@example("0 3 */10 * *", "UTC", STARTS[0])
@example("0 3-3 * * *", "UTC", STARTS[0])
@example("30 2 * * *", "Europe/Madrid", STARTS[2])
@example("30 * * * *", "Europe/Madrid", STARTS[3])
def test_prefect_fires_when_slowwave_expects_it_to(schedule, zone, start):
    try:
        crons = for_prefect(schedule)
    except ValueError:
        assume(False)
    times = [start]
    while len(times) <= COMPARED and (time := next_time(schedule, ZoneInfo(zone), times[-1])):
        times.append(time)

    assert prefects_times(crons, zone, start) == times[1:]


@pytest.mark.parametrize("schedule", ["0 3 * * *", "*/15 9-17 * * 1-5", "0 0 29 2 *", "0 3 L * *", "0 3 * * MON#1"])
def test_a_usual_schedule_reaches_prefect_as_it_was_typed(schedule):
    assert for_prefect(schedule) == (Cron(schedule),)


def test_a_stepped_day_and_a_weekday_must_both_hold():
    first = next_time("0 3 */2 * 1", ZoneInfo("UTC"), datetime(2027, 3, 2, tzinfo=UTC))
    assert first == datetime(2027, 3, 1, 3, tzinfo=UTC) + timedelta(weeks=2)


@pytest.mark.parametrize("schedule", ["0 0 3 * * *", "0 3 LW * *", "0 3 * * 5L", "0 3 1 * 1#2", "0 3 31 2 1"])
def test_a_schedule_that_prefect_would_read_otherwise_is_refused(schedule):
    with pytest.raises(InputError, match=r"line 1.*five cron fields"):
        parse_policy(f'schedule = "{schedule}"'.encode(), Path("slowwave.toml"))
