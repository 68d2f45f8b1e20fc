import math
import random
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slowwave.model.candidate import Candidate
from slowwave.model.fact import Fact
from slowwave.pipeline.promote.selection import PassedOver, Room, choose
from slowwave.pipeline.rank.score import Score, score

PLENTY = 10**9
DAY = date(2026, 1, 1)


def cost(candidate):
    line = f"- {candidate.text}\n"
    return Room(len(line), 1, len(line.encode()))


def memory(text, **fields):
    return Candidate(text, Fact(text), DAY, **fields)


def select(valued, *, chars=PLENTY, lines=PLENTY, size=PLENTY, by_hand=(), max_new=PLENTY):
    candidates = [candidate for candidate, _ in valued]
    scores = [Score({"given": math.log(value)}) for _, value in valued]
    room = Room(chars, lines, size)
    return choose(candidates, scores, room=room, already_said=by_hand, max_new=max_new, cost=cost)


def test_two_short_memories_beat_a_long_one_of_less_value_per_character():
    selection = select([(memory("x" * 37), 1.5), (memory("a" * 17), 1), (memory("b" * 17), 1)], chars=40)
    assert selection.chosen == ["a" * 17, "b" * 17]
    assert selection.passed_over == {"x" * 37: PassedOver("budget", 40, 0, ("a" * 17, "b" * 17), "chars")}


def test_length_is_no_handicap_when_lines_are_what_is_scarce():
    selection = select([(memory("x" * 37), 1.5), (memory("a"), 1)], chars=1000, lines=1)
    assert selection.chosen == ["x" * 37]
    assert selection.passed_over["a"].unit == "lines"


def test_a_byte_limit_counts_bytes():
    assert select([(memory("会议室在三楼。"), 9), (memory("Room 3."), 1)], size=20).chosen == ["Room 3."]


def test_a_pin_comes_before_any_value():
    assert select([(memory("best"), 100), (memory("pin", pinned=True), 0.01)], lines=1).chosen == ["pin"]


def test_nothing_is_chosen_when_hand_written_text_has_overrun_the_budget():
    selection = select([(memory("pin", pinned=True, promoted=True), 1)], chars=-50)
    assert (selection.chosen, selection.passed_over["pin"].rule) == ([], "budget")


@pytest.mark.parametrize(("value", "winner"), [(1.2, "old"), (1.4, "new")])
def test_a_newcomer_must_be_clearly_better_than_the_entry_it_replaces(value, winner):
    assert select([(memory("old", promoted=True), 1), (memory("new"), value)], lines=1).chosen == [winner]


def test_no_entry_leaves_for_a_newcomer_that_has_to_wait():
    entries = [(memory(f"old {n}", promoted=True), 1 + n) for n in range(3)]
    newcomers = [(memory(f"new {n}"), 100 - n) for n in range(3)]
    selection = select(entries + newcomers, lines=3, max_new=1)
    assert selection.chosen == ["new 0", "old 2", "old 1"]
    assert {key: reason.rule for key, reason in selection.passed_over.items()} == {
        "old 0": "budget",
        "new 1": "max_per_run",
        "new 2": "max_per_run",
    }


def test_ties_go_by_text_and_not_by_id():
    assert select([(Candidate("1", Fact("b"), DAY), 1), (Candidate("2", Fact("a"), DAY), 1)], lines=1).chosen == ["2"]


@pytest.mark.parametrize(
    "line", ["- Use metric units.", "* **Units:** always use metric units", "Be brief. Use metric units!"]
)
def test_what_is_written_by_hand_is_not_said_again(line):
    selection = select([(memory("Use metric units."), 1)], by_hand=[line])
    assert selection.passed_over == {"Use metric units.": PassedOver("already_said", 1, 1)}


def test_what_a_chosen_entry_says_is_not_said_again():
    both = "Gate 2 is open. The key is at reception."
    selection = select([(memory(both), 9), (memory("Key is at reception."), 1)])
    assert selection.passed_over == {"Key is at reception.": PassedOver("already_said", 1, 1, (both,))}


def test_a_memory_that_is_half_said_is_worth_half():
    valued = [(memory("Gate 2 is open. Dogs stay outside."), 1.5), (memory("Bins go out."), 1)]
    assert select(valued, lines=1, by_hand=["Gate 2 is open."]).chosen == ["Bins go out."]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Backups run at 02:00.", "Backups run at 04:00."),
        ("Sam is allergic to nuts.", "Sam is not allergic to nuts."),
        ("Depot A stores paint.", "Depot stores paint."),
        ("Ann reports to Bo.", "Bo reports to Ann."),
        ("The freezer is at -18.", "The freezer is at 18."),
        ("Ask Dr. Lee.", "Ask Dr. Roy."),
        ("周五发布", "周五不发布"),
    ],
)
def test_facts_that_differ_in_a_number_name_or_negation_are_both_kept(one, other):
    assert len(select([(memory(one), 2), (memory(other), 1)]).chosen) == 2
    assert select([(memory(one), 1)], by_hand=[other]).chosen == [one]


SENTENCES = [
    "Gate is open.",
    "Van is red.",
    "钥匙在前台。",
    "Kiln cools for twelve hours.",
    "No dogs.",
    "Tea at four.",
]
offers = st.lists(
    st.tuples(
        st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=3, unique=True).map(" ".join),
        st.floats(0.5, 3),
        st.booleans(),
        st.sampled_from([False] * 5 + [True]),
    ),
    max_size=14,
).map(
    lambda rows: [
        (Candidate(str(n), Fact(text), DAY, promoted=promoted, pinned=pinned), value)
        for n, (text, value, promoted, pinned) in enumerate(rows)
    ]
)
limits = st.fixed_dictionaries(
    {
        "chars": st.integers(0, 250),
        "lines": st.integers(0, 9),
        "size": st.integers(0, 300),
        "by_hand": st.lists(st.sampled_from(SENTENCES), max_size=2),
    }
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(offers, limits)
def test_choosing_again_changes_nothing(valued, limit):
    first = select(valued, **limit).chosen
    again = [(replace(candidate, promoted=candidate.id in first), value) for candidate, value in valued]
    assert select(again, **limit).chosen == first


@settings(derandomize=True, max_examples=200, deadline=None)
@given(offers, limits, st.integers(0, 4))
def test_every_limit_holds_and_every_memory_has_one_verdict(valued, limit, max_new):
    selection = select(valued, **limit, max_new=max_new)
    chosen = [candidate for candidate, _ in valued if candidate.id in selection.chosen]
    assert sum(map(cost, chosen), Room(0, 0, 0)).fits_in(Room(limit["chars"], limit["lines"], limit["size"]))
    assert sum(not candidate.promoted for candidate in chosen) <= max_new
    assert sorted([*selection.chosen, *selection.passed_over]) == sorted(c.id for c, _ in valued)
    assert selection == select(valued[::-1], **limit, max_new=max_new)


def test_a_year_keeps_an_unsearched_rule_and_replaces_little():
    chance = random.Random(0)
    rule = memory("Decision: amounts are stored in cents.")
    things = ["pump", "boiler", "crane", "mixer", "press", "lathe", "dryer", "hoist"]
    claims = ["is serviced in May", "is oiled in June", "rests on Sundays", "runs on diesel"]
    candidates, held, replaced = [rule], set(), []
    for night in range(365):
        day = DAY + timedelta(night)
        text = f"The {chance.choice(things)} {night} {chance.choice(claims)}."
        candidates.append(Candidate(text, Fact(text), day))
        index = chance.randrange(1, len(candidates))
        count = candidates[index].tally.recalls + 1
        counts = dict.fromkeys(("recalls", "credit", "unique_queries", "recall_days"), count)
        noon = datetime(day.year, day.month, day.day, 12, tzinfo=UTC)
        tally = replace(candidates[index].tally, **counts, best_relevance=0.7, last_recalled_at=noon)
        candidates[index] = replace(candidates[index], tally=tally)
        # As in a dream, the entries compete with a shortlist: here the newest and the one just recalled.
        listed = held | {text, candidates[index].id, rule.id}
        tonight = [replace(c, promoted=c.id in held) for c in candidates if c.id in listed]
        room = Room(1500, PLENTY, PLENTY)
        chosen = set(choose(tonight, score(tonight), room=room, already_said=[], max_new=9, cost=cost).chosen)
        assert rule.id in chosen
        replaced.append(len(held - chosen) / max(len(held), 1))
        held = chosen
    assert 0 < mean(replaced) < 0.05
