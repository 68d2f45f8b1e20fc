"""Restatements and corrections, from the notes to the file."""

from pathlib import Path

import pytest


def notes(agent, *lines):
    for day, line in enumerate(lines, 1):
        agent.note(f"2026-03-0{day}.md", f"- {line}\n")


def test_restatements_become_one_memory_with_all_sources_and_evidence_until_restored(agent):
    notes(agent, "Backups run at 02:00.", "The backup runs at 02:00", "Reports run at 04:00.")
    agent.recall("- The backup runs at 02:00")
    agent.run()
    keeper, restatement = agent.memory("Backups run"), agent.memory("The backup runs")
    assert sorted(agent.entries()) == ["Backups run at 02:00.", "Reports run at 04:00."]
    assert (len(keeper.sources), keeper.sightings, keeper.recalls, restatement.successor_id) == (2, 2, 1, keeper.id)
    agent.note("2026-03-02.md", "# Edited\n- The backup runs at 02:00\n")
    agent.recall("- The backup runs at 02:00")
    assert (agent.run().counts["dangling"], agent.memory("Backups run").recalls) == (0, 2)
    agent.workspace.restore(restatement.id)
    agent.run()
    assert [(m.status, len(m.sources), m.recalls) for m in agent.memories()[:2]] == [("active", 1, 0), ("active", 1, 2)]


def test_a_different_number_is_never_merged(agent):
    notes(agent, "Backups run at 02:00.", "The backup runs at 02:00", "Backups run at 04:00.")
    agent.run()
    assert (len(agent.memory("04:00").sources), agent.entries()) == (1, ["Backups run at 04:00."])


def test_a_correction_beats_popularity_and_a_restore_reverses_it(agent):
    notes(agent, "Reports use template blue.")
    for n in range(10):
        agent.recall("- Reports use template blue.", f"template {n}")
    agent.run()
    agent.note("2026-03-08.md", "- Reports now use template green, not blue.\n")
    agent.run()
    blue = agent.memory("use template blue")
    assert agent.entries() == ["Reports now use template green, not blue."]
    assert (blue.reason, blue.successor_id, blue.recalls) == ("superseded", agent.memory("green").id, 10)
    agent.workspace.restore(blue.id)
    agent.run()
    assert agent.memory(blue.id).status == "active"


def test_a_value_that_changes_back_is_current_again(agent):
    for day, time in enumerate(["09:30", "10:15", "09:30"], 1):
        agent.note(f"2026-03-0{day}.md", f"- Standup is at {time}.\n")
        agent.run()
        assert agent.entries() == [f"Standup is at {time}."]
    assert len(agent.memories()) == 2


def test_when_unsure_both_stay_active_the_newer_is_promoted_and_the_report_shows_both_sources(agent):
    notes(agent, "Backups run at 02:00.", "Backups run at 04:00.")
    report = Path(agent.run().report).read_text().partition("## Open conflicts")[2]
    assert [(memory.status, memory.promoted) for memory in agent.memories()] == [("active", False), ("active", True)]
    assert "memory/2026-03-01.md" in report
    assert "memory/2026-03-02.md" in report


def test_a_correction_takes_the_only_line_that_there_is_room_for(agent):
    agent.policy("[promotion]\nbudget_lines = 4")
    notes(agent, "Gate 2 is open.")
    agent.run()
    assert agent.entries() == ["Gate 2 is open."]
    agent.note("2026-03-02.md", "- Gate 2 is closed (replaces earlier note).\n")
    agent.run()
    assert agent.entries() == ["Gate 2 is closed (replaces earlier note)."]


def test_other_facts_about_the_same_subject_both_stay(agent):
    notes(agent, "Depot A stores paint.", "Depot A closes at 18:00.")
    agent.run()
    assert len(agent.entries()) == 2


def test_a_pin_is_never_superseded_and_retirements_are_capped(agent):
    agent.policy("[consolidation]\nmax_per_run = 1")
    meetings = ["Standup", "Lunch", "Review"]
    agent.note("2026-03-01.md", "".join(f"- {meeting} is at 09:30.\n" for meeting in meetings))
    agent.run()
    agent.workspace.pin(agent.memory("Review").id)
    agent.note("2026-03-02.md", "".join(f"- {meeting} is now at 10:15.\n" for meeting in meetings))
    assert [agent.run().counts.get("superseded", 0) for _ in range(3)] == [1, 1, 0]
    assert agent.memory("Review is at").promoted


def test_one_attribute_under_two_headings_is_two_facts(agent):
    agent.note("2026-03-01.md", "## Production\n- The database port is 5432.\n")
    agent.note("2026-03-02.md", "## Staging\n- The database port is 6543.\n")
    agent.run()
    assert sorted(agent.entries()) == [
        "Production: The database port is 5432.",
        "Staging: The database port is 6543.",
    ]


@pytest.mark.parametrize("later", ["- Standup is at 10:15.", "- Standup is now at 10:15."])
def test_a_correction_without_the_earlier_heading_is_a_conflict(agent, later):
    agent.note("2026-03-01.md", "## Work\n- Standup is at 09:30.\n")
    agent.note("2026-03-02.md", later)
    agent.run()
    assert (agent.memory("09:30").status, agent.entries()) == ("active", [agent.memory("10:15").text])


def test_deleting_a_mistaken_correction_brings_the_earlier_fact_back(agent):
    notes(agent, "Rent is 900 euros a month.", "Rent is now 950 euros a month.\n- Tim owns a van.")
    agent.run()
    assert agent.memory("900").reason == "superseded"
    agent.note("2026-03-02.md", "- Tim owns a van.\n")
    agent.run()
    assert (agent.memory("900").successor_id, "Rent is 900 euros a month." in agent.entries()) == (None, True)
    agent.note("2026-03-02.md", "- Rent is now 950 euros a month.\n- Tim owns a van.\n")
    agent.run()
    assert [entry for entry in agent.entries() if "Rent" in entry] == ["Rent is now 950 euros a month."]


def test_deleting_a_chain_of_corrections_brings_the_first_fact_back(agent):
    others = ["Tim owns a van.", "Invoices always go out on the 5th.", "Never deploy on a Friday."]
    rents = ["Rent is 900 euros a month.", "Rent is now 950 euros a month.", "Rent is now 990 euros a month."]
    for day in range(1, 4):
        notes(agent, *(f"{rent}\n- {other}" for rent, other in zip(rents[:day], others, strict=False)))
        agent.run()
    notes(agent, f"{rents[0]}\n- {others[0]}", *others[1:])
    agent.run()
    assert [entry for entry in agent.entries() if "Rent" in entry] == rents[:1]
