import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slowwave.model.fact import Fact
from slowwave.notes.language.keys import pair_keys
from slowwave.notes.language.relation import Relation, announces_change, relate


def related(earlier, later):
    return relate(Fact(earlier), Fact(later))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Backups run at 02:00.", "The backup runs at 02:00"),
        ("Backups run at 02:00.", "The backup starts every night at 2am."),
        ("Mira is allergic to peanuts.", "Mira has a peanut allergy."),
        ("The team lead is Noor.", "Noor is the team lead."),
        ("Rent is €900 a month.", "The rent is 900 euros per month."),
        ("备份在凌晨两点运行。", "备份每天凌晨2点执行。"),
        ("Запасной ключ лежит у охраны.", "Запасной ключ хранится у охраны."),
    ],
)
def test_the_same_fact_in_other_words_is_a_restatement(earlier, later):
    assert related(earlier, later) is Relation.RESTATES
    assert related(later, earlier) is Relation.RESTATES


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Gate 2 is open.", "Gate 2 is closed (replaces earlier note)."),
        ("Reports use template blue.", "Reports now use template green, not blue."),
        ("Standup is at 09:30.", "Standup moved from 09:30 to 10:15."),
        ("Tom prefers tea.", "Tom prefers coffee, not tea."),
        ("站会在9:30。", "站会改到10:15。"),
    ],
)
def test_the_same_sentence_with_an_announced_new_value_supersedes(earlier, later):
    assert related(earlier, later) is Relation.SUPERSEDES


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Backups run at 02:00.", "Backups run at 04:00."),
        ("The review is on Monday.", "The review is on Friday."),
        ("Standup is at 09:30.", "Standup is at 10:15."),
        ("Mira is allergic to peanuts.", "Mira isn't allergic to peanuts."),
        ("Ann lives in Oslo.", "Ann now lives in Bergen."),
        ("The total study time is 3 hours.", "The total study time is 5 hours."),
        ("Ines wants answers in Portuguese.", "Ines wants answers in English."),
    ],
)
def test_lines_that_only_look_like_old_and_new_conflict(earlier, later):
    assert related(earlier, later) is Relation.CONFLICTS


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Tom prefers tea.", "Tom now prefers trains."),
        ("Ann speaks Polish.", "Ann speaks Czech."),
        ("Depot A stores paint.", "Depot A closes at 18:00."),
        ("Depot A closes at 18:00.", "Depot B now closes at 17:00."),
        ("The depot opens at 08:00.", "The depot now closes at 18:00."),
        ("Locker 12 holds paint.", "Locker 14 holds rope."),
        ("Server 3 listens on port 8003.", "Server 4 listens on port 8004."),
        ("Fact 17 about the depot.", "Fact 18 about the depot."),
        ("Ann likes tea.", "Bo likes tea."),
        ("Ann likes tea.", "Ann now likes jazz."),
        ("Ann reports to Bo.", "Bo reports to Ann."),
        ("Ann is managed by Bo.", "Ann manages Bo."),
        ("Daniel is vegetarian.", "Daniela is vegetarian."),
        ("The key is with the office.", "The key is with the officer."),
        ("The fans work hard.", "The fans work hardly."),
        ("Tom draws animals.", "Tom draws animations."),
        ("Ann ran 5 km.", "Ann ran 8 km."),
        ("Dentist on 3 March.", "Dentist on 9 April."),
        ("Standup is at 09:30.", "Standup is at 11:00 today."),
        ("Standup is at 09:30.", "Design standup moved to 11:00."),
        ("Standup is at 09:30.", "Maybe standup is now at 10:00."),
        ("Yoga is on Mondays.", "Yoga is now also on Thursdays."),
        ("Idris drinks tea.", "Idris no longer drinks coffee."),
        ("Tom prefers tea, never coffee.", "Tom prefers trains, not planes."),
        ("Marta prefers invoices as PDF, never as Word files.", "Marta prefers early meetings, never after 16:00."),
        ("Ana prefiere el correo, no el teléfono.", "Ana prefiere el tren, no el avión."),
        ("The default branch is main.", "The default editor is now vim."),
        ("小林向小王汇报。", "小王向小林汇报。"),
        ("3号仓库存放油漆。", "4号仓库存放油漆。"),
    ],
)
def test_facts_that_can_both_be_true_are_left_alone(earlier, later):
    assert related(earlier, later) is Relation.UNRELATED


@pytest.mark.parametrize(
    ("earlier", "later", "announced"),
    [
        ("Gate 2 is open.", "Gate 2 is closed (replaces earlier note).", True),
        ("Fuma.", "Ya no fuma.", True),
        ("站会在9:30。", "站会改到10:15。", True),
        ("Standup is at 09:30.", "Standup is at 10:15.", False),
        ("The port is 22.", "The new port is 23.", True),
        ("The port is 22.", "The new script listens on port 80.", False),
        ("Tom prefers planes.", "Tom prefers trains, not planes.", True),
        ("Tom prefers tea.", "Tom prefers trains, not planes.", False),
    ],
)
def test_a_change_is_announced_by_its_words(earlier, later, announced):
    assert announces_change(Fact(earlier), Fact(later)) is announced


PIECES = """Ann B locker is not now moved from to instead of no longer lives 12 ٣ 9:30 5th € May blue
两点 十天 改到 を , . : ?"""
texts = st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=3), max_size=8).map(" ".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts, texts, texts)
def test_any_text_is_judged_and_never_corrects_itself(start, one, other):
    earlier, later = f"{start} {one}", f"{start} {other}"
    assert related(earlier, earlier) in (Relation.RESTATES, Relation.UNRELATED)
    if related(earlier, later) is Relation.RESTATES:
        assert set(pair_keys(earlier)) & set(pair_keys(later))


def test_a_title_is_not_merged_with_a_statement_that_has_its_words():
    assert relate(Fact("The Plan: Get us to Lisbon."), Fact("The Plan (Lisbon)")) is Relation.UNRELATED
