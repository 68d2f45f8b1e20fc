"""Notes that vanish, lines that are taken back, and rows that went bad."""

import pytest
from support import codes

KILN, PRICES = "- The kiln cools for 12 hours.\n", "- Prices are stored in cents.\n"


def thirty_notes(agent):
    return [
        agent.note(
            f"2026-01-{day:02}.md", f"- Shelf {day} always holds the linen for the guests in room {day + 100}.\n"
        )
        for day in range(1, 31)
    ]


def test_a_memory_without_notes_is_quarantined_then_archived_and_returns_with_its_evidence(agent):
    agent.policy("[promotion]\nmax_per_run = 0")
    note = agent.note("2026-03-01.md", KILN)
    agent.recall(KILN)
    note.unlink()
    assert [(f.code, f.count) for f in agent.workspace.audit().findings] == [("dangling_sources", 1)]
    assert agent.memory("kiln").status == "active"
    assert agent.run("repair").counts["dangling"] == 1
    assert agent.workspace.audit().findings == []
    for days, status in [(30, "quarantined"), (1, "archived")]:
        agent.wait(days=days)
        agent.run()
        assert (agent.memory("kiln").status, agent.memory("kiln").reason) == (status, "dangling")
    agent.note("archive/2026-03-01.md", KILN)
    agent.run()
    assert (agent.memory("kiln").status, agent.memory("kiln").recalls) == ("active", 1)


@pytest.mark.parametrize("emptied", [True, False])
def test_a_promoted_memory_outlives_its_note_until_it_is_demoted(agent, emptied):
    rule = "Always let the kiln cool for 12 hours."  # Anything but a rule would lapse in so long a time.
    note = agent.note("2026-03-01.md", f"- {rule}\n")
    agent.run()
    note.write_text(" \n") if emptied else note.unlink()
    agent.wait(days=900)
    agent.run()
    assert (agent.entries(), agent.memory("kiln").status) == ([rule], "active")
    agent.policy("[promotion]\nbudget_chars = 50")
    agent.run()
    assert (agent.entries(), agent.memory("kiln").status) == ([], "quarantined")


@pytest.mark.parametrize("verb", ["dream", "repair", "promote"])
def test_a_line_that_was_taken_back_leaves_the_file_at_once(agent, verb):
    agent.note("2026-03-01.md", KILN + PRICES)
    agent.run()
    agent.note("2026-03-01.md", PRICES)
    assert agent.run(verb).counts["demoted"] == 1
    assert agent.entries() == [PRICES[2:-1]]


def test_one_source_is_enough(agent):
    agent.note("2026-03-01.md", KILN)
    agent.note("2026-03-02.md", KILN + PRICES)
    agent.run()
    agent.note("2026-03-02.md", PRICES)
    assert agent.run().counts["dangling"] == 0
    (agent.folder / "memory/2026-03-01.md").unlink()
    agent.run()
    assert agent.memory("kiln").promoted


def test_notes_are_never_written_and_their_mass_disappearance_retires_nothing(agent):
    agent.policy("[promotion]\nmax_per_run = 0")
    notes = {note: note.read_bytes() for note in thirty_notes(agent)}
    agent.recall(notes[agent.folder / "memory/2026-01-01.md"].decode())
    agent.run()
    assert {note: note.read_bytes() for note in notes} == notes
    before = [(m.id, m.status, m.recalls, m.sources) for m in agent.memories()]
    for note in list(notes)[:25]:
        note.unlink()
    for _ in range(2):
        result = agent.run("repair")
        assert (codes(result), result.counts["dangling"]) == ({"notes_vanished"}, 0)
    assert {memory.status for memory in agent.memories()} == {"active"}
    assert agent.run("repair", accept_missing=True, page_size=10).counts["quarantined"] == 25
    for note, content in notes.items():
        note.write_bytes(content)
    agent.run()
    assert [(m.id, m.status, m.recalls, m.sources) for m in agent.memories()] == before


def test_lines_that_vanish_in_mass_leave_the_file_as_it_is(agent):
    notes = thirty_notes(agent)
    agent.run()
    before = agent.file.read_bytes()
    for note in notes:
        note.write_text("# Truncated by a bad sync\n")
    assert codes(agent.run()) == {"notes_vanished"}
    assert agent.file.read_bytes() == before


def test_moving_every_note_is_no_disappearance(agent):
    thirty_notes(agent)
    agent.run()
    before = agent.file.read_bytes()
    (agent.folder / "memory").rename(agent.folder / "old")
    (agent.folder / "memory").mkdir()
    (agent.folder / "old").rename(agent.folder / "memory/archive")
    result = agent.run()
    assert (codes(result), result.counts["dangling"], agent.file.read_bytes()) == (set(), 0, before)
    assert {memory.sources[0].path[:15] for memory in agent.memories()} == {"memory/archive/"}


def test_a_notes_folder_that_is_briefly_absent_costs_nothing(agent):
    agent.policy("[promotion]\nmax_per_run = 0")
    agent.note("2026-03-01.md", KILN)
    agent.run()
    (agent.folder / "memory").rename(agent.folder / "away")
    assert codes(agent.run()) == {"notes_folder_missing", "notes_vanished"}
    assert agent.memory("kiln").status == "active"


@pytest.mark.parametrize("verb", ["repair", "sweep"])
@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("rule_version = 99", "unknown_version"),
        ("pinned = true", "malformed"),
        ("period_start = 'infinity'", "time_invalid"),
        ("due_at = period_start - interval '1 day'", "time_invalid"),
    ],
)
def test_a_faulty_row_is_set_aside_and_reported_never_guessed_at(agent, verb, damage, fault):
    bad, _ = agent.create("The kiln cools for 12 hours.", "Prices are stored in cents.")
    agent.sql(f"UPDATE lifecycle SET {damage} WHERE workspace_id = %(workspace)s AND memory_id = %(id)s", id=bad)
    agent.wait(days=400)
    result = agent.run(verb)
    assert (result.counts["set_aside"], codes(result), result.status) == (1, {"row_set_aside"}, "completed")
    agent.recall("The kiln cools for 12 hours.")
    agent.run()
    assert (agent.memory(bad).status, agent.memory(bad).set_aside, agent.memory(bad).promoted) == (
        "active",
        fault,
        False,
    )
    assert agent.workspace.audit().counts["set_aside_rows"] == 1
    assert agent.workspace.restore(bad).memory.set_aside is None
    assert agent.workspace.audit().findings == []


def test_leftovers_of_a_killed_run_are_found_and_cleared(agent):
    agent.note("2026-03-01.md", KILN)
    agent.run()
    agent.sql("UPDATE runs SET status = 'running' WHERE workspace_id = %(workspace)s")
    leftover = agent.folder / ".MEMORY.md.0a1b2c3d.slowwave-tmp"
    leftover.write_text("half")
    assert {finding.code for finding in agent.workspace.audit().findings} == {"interrupted_runs", "leftover_files"}
    agent.run("repair", dry_run=True)
    assert leftover.exists()
    counts = agent.run("repair").counts
    assert (counts["interrupted_runs"], counts["leftovers"], leftover.exists()) == (1, 1, False)
