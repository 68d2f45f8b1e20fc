from datetime import date

import pytest

from slowwave.notes.language.dates import last_day

WRITTEN = date(2026, 3, 12)


@pytest.mark.parametrize(
    "text",
    [
        "Deadline to dispute the invoice: April 29, 2026",
        "Dentist on 29 April at 10:30.",
        "The offer is due Apr 29th.",
        "The permit has to be handed in by 2026-04-29.",
        "The fair runs on April 27 and April 29.",
        "Ordered on March 2, to be collected on April 29.",
        "La cita es el 29 de abril de 2026.",
        "Die Frist endet am 29. April.",
        "Le rendez-vous est le 29 avril.",
        "Отчёт нужно сдать до 29 апреля.",
        "报告4月29日截止",
    ],
)
def test_a_day_that_was_still_to_come_is_the_last(text):
    assert last_day(text, WRITTEN) == date(2026, 4, 29)


@pytest.mark.parametrize(
    "text",
    [
        "The shop opened on April 29, 2019.",
        "Ines's birthday is on April 29.",
        "The rent is 900 from April 29.",
        "The lease is renewed every April 29.",
        "The supplier changed on March 2.",
        "The plan is in docs/2026-04-29.md.",
        "The ticket says April 31.",
        "她的生日是4月29日",
    ],
)
def test_other_days_end_nothing(text):
    assert last_day(text, WRITTEN) is None
