"""A later word beats an earlier one: in the file, against hand-written text, and in search."""

import pytest
from support import codes, slowwave

from slowwave.interfaces.mcp.server import Tools

OLD_PORT, NEW_PORT = "The staging port is 6543.", "The staging port is now 7000, not 6543."


@pytest.mark.parametrize("headings", [("Staging", "Production"), ("Ann Lee", "Bo Lee")])
def test_a_change_under_another_heading_corrects_nothing(agent, headings):
    agent.note("2026-03-01.md", f"## {headings[0]}\n- The desk phone is 4410.\n")
    agent.note("2026-03-02.md", f"## {headings[1]}\n- The desk phone is now 4522.\n")
    counts = agent.run().counts
    assert [(memory.text.partition(":")[0], memory.status) for memory in agent.memories()] == [
        (heading, "active") for heading in headings
    ]
    assert not counts.get("conflicts")


@pytest.mark.parametrize(
    ("places", "names"),
    [
        ({"anna.md": "# Anna\n", "ben.md": "# Ben\n"}, ["Anna", "Ben"]),
        ({"anna.md": "", "ben.md": ""}, ["Anna", "Ben"]),
        ({"2026-03-01.md": "## Anna\n", "2026-03-02.md": "## Ben\n"}, ["Anna", "Ben"]),
        ({"clients/acme/notes.md": "", "clients/globex/notes.md": ""}, ["Acme", "Globex"]),
    ],
)
def test_a_line_keeps_the_name_that_its_place_gives_and_corrects_nobody_elses(agent, places, names):
    lessons = ["The piano lesson is on Tuesday at 16:00.", "The piano lesson is now on Thursday at 16:00."]
    for (path, heading), lesson in zip(places.items(), lessons, strict=True):
        agent.note(path, f"{heading}- {lesson}\n")
        counts = agent.run().counts
        agent.wait(days=1)
    assert [(memory.text, memory.status) for memory in agent.memories()] == [
        (f"{name}: {lesson}", "active") for name, lesson in zip(names, lessons, strict=True)
    ]
    assert not counts.get("conflicts")


def test_a_change_under_another_title_archives_nothing_even_if_no_line_takes_its_title(agent):
    agent.note("swimming.md", "# Swimming\n- The weekly lesson is on Tuesday at 16:00.\n")
    agent.run()
    agent.wait(days=1)
    agent.note("riding.md", "# Riding\n- The weekly lesson is now on Thursday at 16:00.\n")
    agent.run()
    assert [(memory.text[:3], memory.status) for memory in agent.memories()] == [("The", "active")] * 2


def test_a_labelled_sentence_takes_no_heading(agent):
    decision = "Decision: prices are stored in cents, to avoid rounding errors."
    agent.note("2026-03-01.md", f"## The double charge\nSpent most of the morning on this.\n\n- {decision}\n")
    agent.run()
    assert agent.memory("cents").text == decision


def test_the_rows_of_a_growing_table_do_not_correct_each_other(agent):
    table = "| Time | Task |\n|---|---|\n"
    for time in ("08:00", "14:00", "20:00"):
        table += f"| {time} | Take the blood pressure tablet |\n"
        agent.note("medicines.md", table)
        assert not agent.run().counts.get("conflicts")
        agent.wait(days=1)
    assert [memory.status for memory in agent.memories()] == ["active"] * 3


def test_a_series_of_readings_stays_active(agent):
    for day, hours in enumerate((3, 5), 1):
        agent.note(f"2026-03-0{day}.md", f"## Study log\n- The total study time is {hours} hours.\n")
        agent.run()
    assert [memory.status for memory in agent.memories()] == ["active"] * 2


@pytest.mark.parametrize("gap", [{"days": 1}, {"minutes": 1}])
def test_a_fact_that_is_written_again_comes_before_the_one_that_had_replaced_it(agent, gap):
    for city in ("Berlin", "Lisbon"):
        agent.create(f"Alice lives in {city}.")
        agent.run()
        agent.wait(**gap)
    agent.create("Alice lives in Berlin.")
    berlin, lisbon = agent.memory("Berlin").id, agent.memory("Lisbon").id
    for _ in ("before a dream", "after one"):
        found = agent.workspace.search("Alice lives in Lisbon", record=False)
        assert [(match.id, match.doubted_by) for match in found] == [(berlin, []), (lisbon, [berlin])]
        agent.run()
    assert agent.entries() == ["Alice lives in Berlin."]


def test_only_the_newer_wish_is_in_the_file(agent):
    agent.create("The owner wants the report as a table.")
    agent.run()
    agent.wait(days=1)
    agent.create("The owner no longer wants tables in the report.")
    agent.run()
    assert agent.entries() == ["The owner no longer wants tables in the report."]


def test_hand_written_text_is_not_repeated_and_its_outdated_line_is_quoted(agent):
    by_hand = "Backups run at 02:00.\n\nThe owner wants replies in Spanish.\n"
    agent.file.write_text(by_hand)
    agent.note("2026-03-01.md", "- Backups now run at 04:00, not 02:00.\n")
    (repeat,) = agent.create("Reply to the owner in Spanish.")
    (warning,) = [w.message for w in agent.run().warnings if w.code == "hand_written_outdated"]
    assert 'says "Backups run at 02:00."' in warning
    assert agent.memory("04:00").id in warning
    assert agent.file.read_text().startswith(by_hand)
    assert agent.workspace.explain(repeat).last_verdict.rule == "already_said"

    agent.file.write_text(agent.file.read_text().replace("Backups run at 02:00.", "Backups run at 04:00."))
    assert "hand_written_outdated" not in codes(agent.run())
    assert agent.entries() == []


def test_a_memory_that_its_heading_and_a_hand_written_line_say_is_passed_over(agent):
    agent.file.write_text("## Staging\n- Backups run at 02:00.\n")
    said, _ = agent.create("Staging backups run at 2am.", "Production backups run at 2am.")
    agent.run()
    assert agent.entries() == ["Production backups run at 2am."]
    assert agent.workspace.explain(said).last_verdict.rule == "already_said"


def test_search_puts_the_new_value_first_before_any_dream(agent):
    tools = Tools(agent.workspace)
    old, new = tools.remember(OLD_PORT).id, tools.remember(NEW_PORT).id
    found = agent.workspace.search("staging port", record=False)
    assert [(match.id, match.doubted_by) for match in found] == [(new, []), (old, [new])]
    assert found[0].score >= found[1].score
    assert [(match.id, match.doubted_by) for match in tools.search("staging port").results] == [(new, []), (old, [new])]
    assert [match.id for match in agent.workspace.search(OLD_PORT, limit=1)] == [new]
    printed = slowwave("search", "staging port", "-w", agent.folder).stdout
    assert printed.index(NEW_PORT) < printed.index(OLD_PORT) < printed.index(f"doubted: probably corrected by {new}")


def test_a_short_search_gives_the_start_of_a_long_one(agent):
    for text in ("Backups run at 02:00.", "Tom prefers tea.", "Backups run at 03:00.", "Backups run at 04:00."):
        agent.create(text)
        agent.wait(days=1)
    found = [agent.workspace.search("backups at 02:00", limit=limit, record=False) for limit in (1, 2, 10)]
    assert [(match.text[-6:], len(match.doubted_by)) for match in found[2][:3]] == [
        ("04:00.", 0),
        ("03:00.", 1),
        ("02:00.", 2),
    ]
    assert (list(found[0]), list(found[1])) == (found[2][:1], found[2][:2])


def test_of_two_written_at_one_instant_the_one_that_announces_a_change_is_the_later(agent):
    (old,), (new,) = agent.create("Tom prefers tea."), agent.create("Tom now prefers coffee, not tea.")
    assert [match.id for match in agent.workspace.search("Tom prefers tea")] == [new, old]


def test_search_doubts_the_earlier_of_a_conflict_until_the_owner_restores_it(agent):
    agent.note("2026-03-01.md", "- Backups run at 02:00.\n")
    agent.note("2026-03-02.md", "- Backups run at 04:00.\n")
    agent.run()
    old, new = agent.memory("02:00").id, agent.memory("04:00").id
    assert [(m.id, m.doubted_by) for m in agent.workspace.search("backups 02:00")] == [(new, []), (old, [new])]
    agent.workspace.restore(old)
    assert [(m.id, m.doubted_by) for m in agent.workspace.search("backups 02:00")] == [(old, []), (new, [])]
