from datetime import date

import pytest

from slowwave.notes.language.dates import dated

DAY = date(2026, 3, 1)


@pytest.mark.parametrize(
    "text",
    [
        "The plumber comes tomorrow.",
        "Launch is next Friday.",
        "The dog is on ear drops until Sunday.",
        "A technician is booked for Thursday.",
        "Ann moved house last week",
        "The lease ends in two weeks.",
        "Mia starts in two weeks and commutes by train.",
        "明天交房租。",
        "下周三发布。",
        "Завтра приедет курьер.",
        "El técnico viene mañana por la mañana.",
        "Der Umzug ist nächste Woche.",
    ],
)
def test_a_relative_date_gets_the_day_of_its_note_once(text):
    assert dated(text, DAY) == f"{text} (as of 2026-03-01)"
    assert dated(dated(text, DAY), DAY) == dated(text, DAY)


@pytest.mark.parametrize(
    "text",
    [
        "No deploys on Fridays.",
        "The office is staffed from Monday until Friday.",
        "Parcels arrive the next day.",
        "The starter matures in 7 days at room temperature.",
        "Payroll runs on the last Friday of the month.",
        "Corre por la mañana.",
        "Er läuft jeden Morgen.",
        "Tasks are listed in today.md.",
        "每周三发布。",
    ],
)
def test_other_text_is_unchanged(text):
    assert dated(text, DAY) == text
