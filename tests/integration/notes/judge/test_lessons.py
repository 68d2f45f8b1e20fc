import pytest

from slowwave.errors import NotFoundError

REASONS = [
    "Why: Regular customers always pay by invoice.",
    "Why: The courier only collects on Mondays.",
    "Why: Glaze must never freeze.",
    "Why: The landlord prefers quiet evenings.",
    "Why: Wholesale orders need a deposit.",
    "Why: The kiln must cool for twelve hours.",
    "Why: Ines is allergic to latex.",
    "Why: Market stalls are booked a year ahead.",
]
FACTS = ["The side gate locks at dusk.", "Labels are printed in A6."]
WEAKER = ["Locker 14 is reserved.", "Depot A stores paint.", "Standup is at 09:30."]
LATER_REASON = "Why: Couriers must never leave parcels outside."
LATER_FACT = "Passwords rotate every 90 days."


def bullets(lines):
    return "".join(f"- {line}\n" for line in lines)


def delete(agent, entries):
    lines = agent.file.read_text().splitlines(keepends=True)
    agent.file.write_text("".join(line for line in lines if line[2:].strip() not in entries))
    agent.wait(days=1)


@pytest.fixture
def taught(agent):
    agent.note("2026-03-01.md", bullets(REASONS + FACTS))
    agent.policy("[promotion]\nmin_probability = 0.4")
    agent.run()
    assert set(agent.entries()) == {*REASONS, *FACTS}
    delete(agent, REASONS)
    agent.note("2026-03-10.md", bullets([LATER_REASON, LATER_FACT]))
    agent.run()
    return agent


def test_lines_like_the_deleted_ones_stay_out_and_explain_says_so(taught):
    assert set(taught.entries()) == {*FACTS, LATER_FACT}
    explanation = taught.workspace.explain(LATER_REASON)
    assert explanation.verdict.rule == "lesson"
    assert {explanation.others[id] for id in explanation.taught_by} <= set(REASONS)
    assert explanation.others[explanation.taught_by[0]] in "\n".join(explanation.lines())


def test_lessons_are_listed_and_withdrawn_while_the_deleted_lines_stay_out(taught):
    listed = taught.cli("lessons")
    assert {(lesson["kind"], lesson["text"]) for lesson in listed} == {("rejected", line) for line in REASONS}
    with pytest.raises(NotFoundError, match="teaches no lesson"):
        taught.workspace.withdraw_lessons([listed[0]["memory_id"], taught.memory(FACTS[0]).id])
    assert len(taught.workspace.withdraw_lessons()) == len(REASONS)
    taught.wait(days=1)
    taught.run()
    assert set(taught.entries()) == {*FACTS, LATER_FACT, LATER_REASON}


def test_forgetting_a_memory_takes_its_lesson_along(taught):
    taught.workspace.forget(taught.memory("latex").id)
    assert {lesson.text for lesson in taught.workspace.lessons()} == {r for r in REASONS if "latex" not in r}


def test_nothing_weaker_moves_into_the_room_that_the_owner_freed(agent):
    agent.note("2026-03-01.md", bullets(REASONS + FACTS + WEAKER))
    agent.policy("[promotion]\nmin_probability = 0.4\nmax_per_run = 10")
    agent.run()
    first = agent.entries()
    assert len(first) == 10
    delete(agent, first[:8])
    for _ in range(2):
        agent.run()
        assert set(agent.entries()) == set(first[8:])
        agent.wait(days=1)


def test_a_pin_speaks_for_lines_like_it(agent):
    agent.note("2026-03-01.md", "## Kilns\n- Kiln A: cone 6, 9 h\n- Kiln B: cone 10, 14 h\n")
    agent.run()
    before = agent.workspace.explain(agent.memory("Kiln B").id).probability
    agent.workspace.pin(agent.memory("Kiln A").id)
    assert agent.workspace.explain(agent.memory("Kiln B").id).probability > before
    assert [lesson.kind for lesson in agent.workspace.lessons()] == ["pinned"]
