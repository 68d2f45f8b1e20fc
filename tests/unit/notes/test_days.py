from datetime import date

import pytest

from slowwave.notes.days import NoteDay, note_day

TODAY = date(2026, 3, 1)


@pytest.mark.parametrize(
    "name",
    [
        "2026-03-01.md",
        "2026_03_01.MD",
        "20260301.md",
        "20260301T0930.md",
        "2026.03.01.md",
        "2026/03/01.md",
        "2026-3-1.md",
        "2026年3月1日.md",
        "2026-03-01-0812.md",
        "2026-03-01-2030.md",
        "2026-03/01.md",
        "2026-03-01/01.03.2026 02.15.md",
        "call-2026-03-01.md",
        "2026-03-01/call.md",
        "2025-12-24/2026-03-01.md",
    ],
)
def test_spellings_of_a_day(name):
    assert note_day(f"memory/{name}", TODAY) == NoteDay(TODAY)


@pytest.mark.parametrize("name", ["car.md", "5 Feb 2026 1.30.md", "01.03.26.md", "2026-03.md", "order-120260301.md"])
def test_an_ambiguous_name_is_undated(name):
    assert note_day(f"memory/{name}", TODAY) == NoteDay(None)


@pytest.mark.parametrize(
    ("name", "day", "doubt"),
    [
        ("2025-03-01", date(2025, 3, 1), "a year"),
        ("2027-03-01", None, "future"),
        ("2026-02-30", None, "not a date"),
        ("03-01-2026", None, "year first"),
        ("05.11.2025 10.30", None, "year first"),
        ("05-11-2025-10-30", None, "year first"),
        ("2025/05.11.2025", None, "year first"),
    ],
)
def test_a_name_is_not_trusted_as_a_clock(name, day, doubt):
    found = note_day(f"memory/{name}.md", TODAY)
    assert found.day == day
    assert doubt in found.doubt
