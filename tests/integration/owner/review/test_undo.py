import pytest
from support import codes, slowwave

from slowwave.errors import InputError, PageError

BACKUPS = "Backups run at 02:00."
INVOICES = "Invoices go out on the 5th of each month."
END = "<!-- slowwave:end -->"


def standing(agent):
    return {memory.text: (memory.status, memory.reason, memory.promoted) for memory in agent.memories()}


@pytest.fixture
def noted(agent):
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- {INVOICES}\n")
    return agent


@pytest.mark.parametrize("own", [None, b"", b"# Mine", b"# Mine\r\n\r\n", b"\xef\xbb\xbf", b"\xef\xbb\xbfMine\n"])
def test_undoing_the_first_run_leaves_the_file_as_it_was(noted, own):
    if own is not None:
        noted.file.write_bytes(own)
    result = noted.workspace.undo(noted.run().run_id)
    assert (result.counts["demoted"], noted.workspace.runs()[0].verb) == (2, "undo")
    for _ in range(2):
        assert (noted.file.read_bytes() if noted.file.exists() else None) == own
        noted.run()


@pytest.fixture
def busy_night(agent):
    """A run with every kind of change, and the file and the statuses that it found."""
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- {INVOICES}\n- Standup is at 09:30.\n")
    agent.create("The lift is out of order.", expires="2026-03-10")
    agent.run()
    found = agent.file.read_bytes(), standing(agent)
    agent.wait(days=2)
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- Standup is at 09:30.\n")
    agent.note("2026-03-11.md", "- Standup is now at 10:15.\n- The backup runs at 02:00\n")
    result = agent.run()
    assert all(result.counts[name] for name in ("promoted", "merged", "superseded", "quarantined", "archived"))
    return result.run_id, *found


def test_the_next_dream_redoes_nothing(agent, busy_night):
    run_id, content, found = busy_night
    agent.workspace.undo(run_id)
    assert agent.file.read_bytes() == content
    assert len(agent.memory("The backup runs").sources) == 1
    agent.wait(days=1)
    agent.run()
    assert standing(agent).items() > found.items()
    assert {memory.status for memory in agent.memories()} == {"active"}
    assert "Standup is now at 10:15." not in agent.entries()


def test_an_undo_can_be_undone_and_not_be_repeated(agent, busy_night):
    left = agent.file.read_bytes(), standing(agent)
    undone = agent.workspace.undo(busy_night[0])
    assert codes(agent.workspace.undo(busy_night[0])) == {"nothing_to_undo"}
    assert not agent.workspace.undo(undone.run_id).warnings
    assert (agent.file.read_bytes(), standing(agent)) == left
    agent.run()
    assert (agent.file.read_bytes(), standing(agent)) == left


def test_an_undo_that_failed_can_be_run_again(agent, busy_night):
    run_id, content, found = busy_night
    with agent.fault("decisions", "NEW.action = 'promoted'"), pytest.raises(PageError):
        agent.workspace.undo(run_id)
    agent.workspace.undo(run_id)
    assert agent.file.read_bytes() == content
    assert standing(agent).items() > found.items()


def test_later_hand_edits_and_evidence_are_kept(noted):
    noted.note("2026-03-02.md", "- The supplier needs 10 days' notice.\n")
    run_id = noted.run().run_id
    noted.recall(INVOICES, path="memory/2026-03-01.md")
    text = noted.file.read_text().replace("02:00", "03:00").replace(END, f"- The spare key is at reception.\n{END}")
    noted.file.write_text(f"# Mine\n{text}Below.\n")
    result = noted.workspace.undo(run_id)
    assert set(noted.entries()) == {"Backups run at 03:00.", "The spare key is at reception."}
    assert noted.file.read_text().startswith("# Mine\n")
    assert noted.file.read_text().endswith("Below.\n")
    assert noted.memory(INVOICES).recalls == 1
    assert (result.counts["skipped"], codes(result)) == (1, {"not_undone"})


def test_hand_edits_that_the_run_took_in_are_not_undone(noted):
    noted.run()
    noted.file.write_text(noted.file.read_text().replace(f"- {BACKUPS}", "\n*  The spare key\n   is at reception."))
    edited = noted.file.read_bytes()
    noted.note("2026-03-02.md", "- The supplier needs 10 days' notice.\n")
    noted.workspace.undo(noted.run().run_id)
    assert noted.file.read_bytes() == edited
    assert noted.memory("spare key").pinned


def test_an_undone_demotion_keeps_its_room_without_a_pin(agent):
    agent.policy("[promotion]\nbudget_chars = 119")
    agent.create(INVOICES, confidence=0.3)
    agent.run()
    agent.create(BACKUPS, "Always use metric units.")
    run_id = agent.run().run_id
    assert INVOICES not in agent.entries()
    agent.workspace.undo(run_id)
    agent.create("Never deploy on a Friday.")
    agent.run()
    assert agent.entries() == [INVOICES]
    assert not agent.memory(INVOICES).pinned
    agent.wait(days=61)
    agent.run()
    assert agent.entries() == ["Never deploy on a Friday."]


def test_a_memory_archived_by_hand_since_is_reported(noted):
    noted.policy("[promotion]\nmax_per_run = 0")
    noted.run()
    noted.wait(days=400)
    run_id = noted.run().run_id
    noted.workspace.archive(noted.memory(BACKUPS).id)
    (warning,) = noted.workspace.undo(run_id).warnings
    assert (warning.code, BACKUPS in warning.message) == ("not_undone", True)
    noted.run()
    assert standing(noted) == {BACKUPS: ("archived", "manual", False), INVOICES: ("active", None, False)}


def test_an_old_or_unknown_run_is_refused(noted):
    run_id = noted.run().run_id
    with pytest.raises(InputError, match="has no run"):
        noted.workspace.undo("nope")
    noted.wait(days=366)
    with pytest.raises(InputError, match="too old"):
        noted.workspace.undo(run_id)
    assert len(noted.entries()) == 2


def test_the_command_says_that_what_left_the_file_stays_out(noted):
    run = noted.run()
    done = slowwave("undo", run.run_id, "-w", noted.folder, "--now", noted.now.isoformat())
    assert "What left the file (2) is rejected" in done.stderr
