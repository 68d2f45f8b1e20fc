from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slowwave.embedding import DEFAULT_MODEL
from slowwave.evidence.tally import Tally
from slowwave.notes.cues import Cue
from slowwave.ranking.candidate import Candidate
from slowwave.ranking.judge import MIN_DURABILITY, durability

ANY_EMBEDDING = np.full(384, 384**-0.5, dtype=np.float32)


def memory(text, **fields):
    return Candidate("id", text, date(2026, 3, 1), **fields)


@pytest.mark.parametrize(
    "text",
    [
        "Kiln cools for 12 hours.",
        "Labels are printed in A6.",
        "Van is serviced in May.",
        "Always run `make lint` before tagging.",
        "The side gate locks at dusk.",
        "Use metric units.",
        "Supplier needs 10 days' notice.",
        "Gate 2 is open.",
        "Gate 2 is closed (replaces earlier note).",
        "Lift is out of order.",
        "Spare key is at reception.",
        "The backup runs at 02:00",
        "Reports now use template green, not blue.",
        "Standup is at 09:30.",
        "Passwords rotate every 90 days.",
        "Locker 14 is reserved.",
        "Depot A stores paint.",
        "Decision: amounts are stored in cents.",
        "Wanjiru took up archery two years ago and competes for her county.",
        "周五不发布",
        "会议室在三楼。钥匙在前台。",
        "Магазин открывается в девять.",
        "La llave está en el cajón.",
        "鍵は受付にあります。",
        "Η αποθήκη κλείνει στις έξι.",
        "المفتاح عند الاستقبال",
        "कार्यालय छह बजे बंद होता है।",
    ],
)
def test_a_plain_fact_seen_once_passes(text):
    assert durability(memory(text)) >= MIN_DURABILITY


@pytest.mark.parametrize(
    "text",
    [
        "poll finished, nothing new",
        "Restarted the indexer and it looks fine so far.",
        "mail: 14 unread, queue 3/20, disk 81%",
        "Still waiting for the locksmith.",
        "Which key opens the loft?",
        "今天还在等对方的报价。",
        "Сегодня жду курьера.",
        "Hoy revisé las cuentas, todo bien.",
        "Heute noch keine Antwort bekommen.",
    ],
)
def test_junk_fails_however_often_it_is_recalled(text):
    popular = Tally(sightings=9, recalls=500, credit=500, relevance=450, unique_queries=80, recall_days=60)
    assert durability(memory(text, tally=popular)) < MIN_DURABILITY


@pytest.mark.parametrize(
    "template", ["Tank {n} holds {m} litres.", "Dock {n} closes at {n}:30.", "{n} 号柜在 {m} 室。"]
)
def test_facts_that_share_a_template_pass(template):
    siblings = [memory(template.format(n=n, m=n * 37), template_notes=20) for n in range(1, 24)]
    assert min(map(durability, siblings)) >= MIN_DURABILITY


def test_a_recurring_template_counts_against_a_line_only_if_it_has_numbers():
    reading, fact = memory("cellar humidity 71"), memory("The cellar is damp.")
    assert durability(replace(reading, template_notes=5)) < durability(reading)
    assert durability(replace(fact, template_notes=5)) == durability(fact)


def test_an_open_task_fails_where_the_same_words_as_a_bullet_pass():
    text = "Use metric units."
    assert durability(memory(text, cues=(Cue.OPEN_TASK,))) < MIN_DURABILITY <= durability(memory(text))


@pytest.mark.parametrize(
    ("text", "model", "is_used"),
    [
        ("Gate 2 is open.", DEFAULT_MODEL, True),
        ("Gate 2 is open.", "another/model", False),
        ("周五不发布", DEFAULT_MODEL, False),
    ],
)
def test_the_embedding_counts_only_from_the_default_model_in_a_script_that_it_reads(text, model, is_used):
    embedded = memory(text, embedding=ANY_EMBEDDING, embedding_model=model)
    assert (durability(embedded) != durability(memory(text))) == is_used


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text())
def test_any_text_gets_a_durability(text):
    assert 0 <= durability(memory(text)) <= 1
