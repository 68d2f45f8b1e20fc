from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from slowwave.model.candidate import Candidate
from slowwave.model.fact import Fact
from slowwave.model.tally import Tally
from slowwave.pipeline.rank.score import score
from slowwave.settings import DEFAULT_MODEL

DAY = date(2026, 3, 1)
USED = Tally(sightings=1, recalls=4, credit=3, relevance=2, best_relevance=0.7, unique_queries=2, recall_days=2)


def memory(text="The side gate locks at dusk.", day=DAY, **fields):
    return Candidate(text, Fact(text), day, **fields)


def totals(*candidates):
    return [each.total for each in score(candidates)]


@pytest.mark.parametrize(
    "more",
    [
        {"recalls": 5},
        {"credit": 4},
        {"best_relevance": 0.9},
        {"unique_queries": 3},
        {"recall_days": 3},
        {"sightings": 2},
        {"helpful": 1},
        {"last_recalled_at": datetime(2026, 4, 1, tzinfo=UTC)},
    ],
    ids=str,
)
def test_more_evidence_ranks_higher(more):
    less, greater = totals(memory(tally=USED), memory(tally=replace(USED, **more)))
    assert greater > less


def test_being_helpful_outranks_being_found_often():
    often = Tally(recalls=30, credit=30, best_relevance=1, unique_queries=30, recall_days=30, unhelpful=3)
    helpful = Tally(recalls=3, credit=3, best_relevance=0.5, unique_queries=1, recall_days=1, helpful=2)
    found, used = totals(memory(tally=often), memory(tally=helpful))
    assert used > found


def test_a_recalled_memory_outranks_newer_lines_that_nobody_looked_up():
    recalled = memory(tally=replace(USED, recall_days=3))
    fresh = [memory(f"Bin {n} holds washers.", DAY + timedelta(days=9)) for n in range(10)]
    first, *others = totals(recalled, *fresh)
    assert first > max(others)


def test_low_confidence_lowers_the_value_but_never_to_zero():
    sure, unsure, baseless = score([memory(confidence=c, written=True) for c in (1.0, 0.5, 0.0)])
    assert sure.value > unsure.value > baseless.value > 0


def test_being_promoted_changes_no_score():
    others = [memory("Depot A stores paint."), memory("周五不发布")]
    assert score([memory(promoted=True), *others]) == score([memory(), *others])


def test_a_note_dated_in_the_future_gets_no_boost():
    read = Tally(last_sighted_at=datetime(2026, 3, 1, 12, tzinfo=UTC))
    today, next_year = totals(memory(tally=read), memory(day=date(2027, 3, 1), tally=read))
    assert today == next_year


def test_the_judge_does_not_mark_down_what_someone_chose_to_store():
    text = "Still waiting for the locksmith."
    picked, written = totals(memory(text), memory(text, written=True))
    assert written > picked


def test_a_memory_unlike_the_rest_is_more_distinct_by_its_terms():
    usual = [memory(f"第{n}批货物存放在东边仓库。") for n in range(30)]
    odd, *rest = score([memory("王医生对青霉素过敏。"), *usual])
    assert odd.parts["distinct"] > 0 > max(each.parts["distinct"] for each in rest)


def test_a_memory_unlike_the_rest_is_more_distinct_by_its_embedding():
    east, north = np.eye(384, dtype=np.float32)[:2]
    odd, *rest = score([memory(embedding=e, embedding_model=DEFAULT_MODEL) for e in [north, *[east] * 30]])
    assert odd.parts["distinct"] > 0 > max(each.parts["distinct"] for each in rest)


def test_the_order_of_the_candidates_changes_no_score():
    candidates = [memory(f"Shelf {n} holds {'blue ' * (n % 4)}glaze.", DAY + timedelta(n)) for n in range(40)]
    assert score(candidates) == score(candidates[::-1])[::-1]


def test_no_candidates_give_no_scores():
    assert score([]) == []


def test_a_rule_outranks_a_like_fact():
    rule, fact = totals(memory("Amounts must be stored in cents."), memory("Amounts are stored in cents."))
    assert rule - fact > 0.2


def test_a_fact_that_says_when_outranks_one_that_does_not():
    dated, undated = totals(memory("The van is serviced in March."), memory("The van is serviced in town."))
    assert dated - undated > 0.5


@pytest.mark.parametrize(
    ("text", "is_order"),
    [
        ("Never ship an unpaid order.", True),
        ("Deploys: don’t restart the queue.", True),
        ("Refunds must be approved.", True),
        ("Никогда не удаляй архив.", True),
        ("发布前必须备份。", True),
        ("She has never liked mustard.", False),
        ("Nevertheless the gate locks at dusk.", False),
    ],
)
def test_an_order_has_a_part_of_its_own(text, is_order):
    (scored,) = score([memory(text)])
    assert (scored.parts["order"] > 0) is is_order
