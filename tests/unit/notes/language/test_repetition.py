import math
from datetime import date

import pytest

from slowwave.model.candidate import Candidate
from slowwave.model.fact import Fact
from slowwave.notes.language.repetition import repeats
from slowwave.pipeline.promote.hand_written import contradictions, read_lines
from slowwave.pipeline.promote.selection import PassedOver, Room, choose
from slowwave.pipeline.rank.score import Score

SHORT = "Invoices go to the accountant as PDF."
FULL = "Invoices go to the accountant as PDF, with the order number in the file name."


def select(*texts, pinned=(), by_hand=()):
    """The first is worth most."""
    return choose(
        [Candidate(text, Fact(text), date(2026, 1, 1), pinned=text in pinned) for text in texts],
        [Score({"given": -math.log(place)}) for place, _ in enumerate(texts, 1)],
        room=Room(10**6, 10, 10**6),
        already_said=by_hand,
        max_new=10,
        cost=lambda candidate: Room(1, 1, 1),
    )


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("The owner wants replies in Spanish.", "Reply to the owner in Spanish."),
        ("Backups run at 04:00.", "Backups now run at 04:00, not 02:00."),
        ("Installed the VPN on the Harbor server, with the address 10.0.4.7.", "Harbor: VPN address: 10.0.4.7"),
        ("对外操作必须先确认（发邮件、付款、删除数据）", "对外操作先确认：付款、发邮件"),
    ],
)
def test_the_same_fact_in_other_words_is_a_repeat(said, text):
    assert repeats(said, text)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The owner wants replies in Spanish.", "The owner wants replies in English."),
        ("The owner wants replies in Spanish.", "Never reply to the owner in Spanish."),
        ("The owner wants the weekly report as a table.", "The owner now wants the weekly report as a short list."),
        ("The Elm Street depot opens at 09:00 on weekdays.", "The Elm Street depot closes at 09:00 on weekdays."),
        ("The nightly backup of the photo library runs at 02:00.", "Photo library backup: nightly, 04:00"),
        ("Staging: Backups of the main database run at 02:00.", "Production: Main database backups run at 02:00."),
        ("Ann reports to Bo.", "Bo reports directly to Ann."),
        ("Mail server upgrade plan: Drain the queue.", "Mail server upgrade plan: Renew the certificate."),
    ],
)
def test_what_sets_two_lines_apart_overrules_their_likeness(one, other):
    assert not repeats(one, other)
    assert not repeats(other, one)


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("Mira is allergic to peanuts.", "Mira is allergic to peanuts and shellfish."),
        ("Admins can delete users.", "Only admins can delete users."),
        ("The photo library is copied to the attic disk.", "The photo library is copied to the attic disk at 02:00."),
    ],
)
def test_a_line_that_adds_something_is_no_repeat(said, text):
    assert select(text, by_hand=[said]).chosen == [text]


@pytest.mark.parametrize("texts", [(SHORT, FULL), (FULL, SHORT)])
def test_the_fuller_line_stands_for_both(texts):
    selection = select(*texts)
    assert (selection.chosen, selection.passed_over) == ([FULL], {SHORT: PassedOver("already_said", 1, 1, (FULL,))})


def test_a_pin_is_never_taken_for_a_repeat():
    assert select(FULL, SHORT, pinned=[SHORT]).chosen == [SHORT, FULL]
    assert select(SHORT, pinned=[SHORT], by_hand=[FULL]).chosen == [SHORT]


@pytest.mark.parametrize(
    ("file", "note", "lasting", "quoted"),
    [
        ("# Memory\n- **Backups** run at 02:00.", "Backups now run at 04:00.", False, ["**Backups** run at 02:00."]),
        ("## Staging\n- The port is 22.", "Staging: The port is now 23.", False, ["The port is 22."]),
        ("## Staging\n- The port is 22.", "Production: The port is now 23.", True, []),
        ("Standup is at 09:30.", "Standup is at 10:15.", True, ["Standup is at 09:30."]),
        ("Standup is at 09:30.", "Standup is at 10:15.", False, []),
        ("Backups run at 04:00.", "Backups now run at 04:00, not 02:00.", True, []),
        ("```\nBackups run at 02:00.\n```", "Backups now run at 04:00.", True, []),
        ("Backups run at 02:00 (password: hunter2Xy9).", "Backups now run at 04:00, not 02:00.", True, []),
    ],
)
def test_which_hand_written_lines_a_note_contradicts(file, note, lasting, quoted):
    found = contradictions(read_lines(file.splitlines(keepends=True)), {note: lasting})
    assert [line.body for line, _ in found] == quoted
