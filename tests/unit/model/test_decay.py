from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slowwave.model.decay import STALE_BELOW, Rule, fades_at, parse_rule, strength
from slowwave.model.state import Reason, State, due
from slowwave.model.tally import Tally

RULE = Rule(60, 30, ZoneInfo("Europe/Madrid"))
BORN = datetime(2026, 3, 1, 12, tzinfo=UTC)


def test_strength_halves_with_each_half_life_and_fades_at_the_floor():
    assert [strength(BORN, Tally(), RULE, BORN + timedelta(days=days)) for days in (0, 60, 120)] == [1, 0.5, 0.25]
    used = Tally(recall_days=4, helpful=1, last_recalled_at=BORN + timedelta(days=9))
    assert strength(BORN, used, RULE, fades_at(BORN, used, RULE)) == pytest.approx(STALE_BELOW)


def test_spacing_beats_a_burst_and_helpful_feedback_beats_a_recall():
    tallies = [
        Tally(unhelpful=2),
        Tally(),
        Tally(recalls=30, recall_days=1),
        Tally(recalls=3, recall_days=3),
        Tally(helpful=1),
    ]
    times = [fades_at(BORN, tally, RULE) for tally in tallies]
    assert times == sorted(set(times))


@given(st.integers(0, 3000), st.sampled_from(["Asia/Tokyo", "Europe/Madrid", "Pacific/Kiritimati", "America/Denver"]))
def test_a_memory_falls_due_at_the_first_local_midnight_after_it_fades(hours, zone):
    born, rule = BORN + timedelta(hours=hours), replace(RULE, zone=ZoneInfo(zone))
    at, reason = due(State("m", rule, born, born))
    assert (at.astimezone(rule.zone).time(), reason) == (time(), Reason.STALE)
    assert timedelta() < at - fades_at(born, Tally(), rule) <= timedelta(hours=25)


def test_only_an_expiry_makes_a_promoted_memory_due_and_nothing_a_pinned_one():
    promoted = State("m", RULE, BORN, BORN, promoted=True)
    assert due(promoted) is None
    assert due(replace(promoted, expires_on=date.max)).reason is Reason.EXPIRED
    assert due(replace(promoted, expires_on=date.min, pinned=True)) is None


def test_a_stored_rule_reads_back_and_a_damaged_one_does_not():
    assert [parse_rule(stored) for stored in (str(RULE), "60 30", "0 30 UTC", "60 30 Nowhere")] == [
        RULE,
        None,
        None,
        None,
    ]
