import json

import pytest
from support import Agent, codes

from slowwave.errors import InputError

LOCKER = "Locker 14 is reserved."
BACKUPS = "Backups run at 02:00."
INVOICES = "Invoices go out on the 5th of each month."


@pytest.fixture
def plan(agent, tmp_path):
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- {INVOICES}\n")
    path = tmp_path / "plan.json"
    agent.workspace.plan(path)
    return path


def test_a_plan_is_readable_and_changes_nothing(agent, plan):
    saved = json.loads(plan.read_text())
    assert [(change["action"], change["text"]) for change in saved["changes"]] == [
        ("promote", BACKUPS),
        ("promote", INVOICES),
    ]
    assert f"+- {BACKUPS}" in saved["diff"]
    assert not agent.file.exists()
    assert agent.memories() == []


def test_apply_does_no_more_than_the_plan(agent, tmp_path):
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- {INVOICES}\n- Standup is at 09:30.\n")
    agent.create("The lift is out of order.", expires="2026-03-10")
    agent.run()
    agent.note("2026-03-02.md", "- The supplier needs 10 days' notice.\n")
    agent.workspace.plan(tmp_path / "plan")
    entries = agent.entries()
    agent.wait(days=2)
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- Standup is at 09:30.\n")
    agent.note("2026-03-11.md", "- Standup is now at 10:15.\n- The backup runs at 02:00\n- Always use metric units.\n")
    agent.workspace.apply(tmp_path / "plan")
    assert set(agent.entries()) == {*entries, "The supplier needs 10 days' notice."}
    assert {memory.status for memory in agent.memories()} == {"active"}
    counts = agent.run().counts
    assert [counts[name] for name in ("merged", "superseded", "quarantined")] == [1, 1, 1]
    assert agent.memory("lift").reason == "expired"


@pytest.mark.parametrize("change", ["archived", "unhelpful", "taken back", "updated"])
def test_a_change_whose_memory_has_changed_is_skipped_and_reported(agent, plan, change):
    agent.run("repair")
    id = agent.memory(BACKUPS).id
    if change == "archived":
        agent.workspace.archive(id)
    elif change == "unhelpful":
        agent.workspace.feedback(id, "unhelpful")
    elif change == "taken back":
        agent.note("2026-03-01.md", f"- {INVOICES}\n")
    else:
        update = {"action": "update", "id": id, "text": "Backups run at 04:00.", "rationale": "moved"}
        assert not agent.workspace.write([update]).failures
    result = agent.workspace.apply(plan)
    assert agent.entries() == [INVOICES]
    assert (result.counts["applied"], result.counts["skipped"]) == (1, 1)
    assert any(warning.code == "change_skipped" and "Backups run" in warning.message for warning in result.warnings)


def test_a_recall_since_the_plan_saves_a_memory_from_its_archival(agent, tmp_path):
    agent.policy("[promotion]\nmax_per_run = 0")
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- {INVOICES}\n")
    agent.run()
    agent.wait(days=400)
    assert agent.workspace.plan(tmp_path / "plan").counts["archived"] == 2
    agent.recall(BACKUPS, path="memory/2026-03-01.md")
    assert agent.workspace.apply(tmp_path / "plan").counts["skipped"] == 1
    assert {m.text: m.status for m in agent.memories()} == {BACKUPS: "active", INVOICES: "archived"}


def test_apply_keeps_the_budget_and_later_hand_written_text(agent, plan):
    agent.policy("[promotion]\nbudget_chars = 200")
    agent.file.write_text(own := "x" * 91 + "\n")
    result = agent.workspace.apply(plan)
    assert agent.file.read_text().startswith(own)
    assert len(agent.file.read_text()) <= 200
    assert (len(agent.entries()), result.counts["skipped"]) == (1, 1)


def test_applying_twice_changes_nothing(agent, plan):
    agent.workspace.apply(plan)
    written = agent.file.read_bytes()
    again = agent.workspace.apply(plan)
    assert again.counts["skipped"] == 2
    assert ["done already" in warning.message for warning in again.warnings] == [True, True]
    assert agent.file.read_bytes() == written


def test_a_plan_for_another_workspace_is_refused(plan, tmp_path):
    other = Agent(tmp_path / "other")
    other.note("2026-03-01.md", f"- {BACKUPS}\n")
    with pytest.raises(InputError, match="another workspace"):
        other.workspace.apply(plan)
    assert other.workspace.runs() == []


def test_a_damaged_plan_is_a_clear_error(agent, plan):
    whole = plan.read_text()
    for damaged, message in [
        (whole[: len(whole) // 2], "cut short"),
        ("", "cut short"),
        ("[]", "not a slowwave plan"),
        (whole.replace("02:00", "03:00"), "was edited"),
        (whole.replace('"promote"', '"delete"'), "was edited"),
        (whole.replace('"version": 3', '"version": 3, "target": "../x.md"'), "was edited"),
        (whole.replace('"version": 3', '"version": 99'), "Upgrade"),
    ]:
        plan.write_text(damaged)
        with pytest.raises(InputError, match=message):
            agent.workspace.apply(plan)
    assert not agent.file.exists()


def test_a_plan_that_an_editor_saved_again_still_applies(agent, plan):
    plan.write_bytes(json.dumps(json.loads(plan.read_text()), indent=4).replace("\n", "\r\n").encode("utf-8-sig"))
    assert agent.workspace.apply(plan).counts["promoted"] == 2


def test_a_plan_replaces_only_a_plan(agent, plan):
    agent.workspace.plan(plan)
    note = agent.note("2026-03-02.md", "- Mine.\n")
    with pytest.raises(InputError, match="is not a plan"):
        agent.workspace.plan(note)
    assert note.read_text() == "- Mine.\n"


def test_no_plan_note_or_undo_brings_back_what_was_forgotten(agent, tmp_path):
    agent.note("2026-03-01.md", f"- {LOCKER}\n- {BACKUPS}\n")
    agent.run("repair")
    agent.workspace.feedback(agent.memory(LOCKER).id, "helpful")
    agent.run()
    agent.policy("[promotion]\nbudget_chars = 10")
    demotion = agent.run()
    agent.policy()
    assert LOCKER in agent.workspace.plan(tmp_path / "plan").diff
    agent.workspace.forget(agent.memory(LOCKER).id)
    applied = agent.workspace.apply(tmp_path / "plan")
    assert "change_skipped" in codes(applied)
    assert LOCKER not in applied.model_dump_json()
    agent.note("2026-03-02.md", f"- {LOCKER}\n")
    agent.run()
    agent.workspace.undo(demotion.run_id)
    assert agent.entries() == [memory.text for memory in agent.memories()] == [BACKUPS]


def test_a_plan_does_not_merge_what_the_owner_has_separated_since(agent, tmp_path):
    agent.note("2026-03-01.md", f"- {BACKUPS}\n")
    agent.note("2026-03-02.md", "- The backup runs at 02:00\n")
    assert agent.workspace.plan(tmp_path / "plan").counts["merged"] == 1
    agent.run()
    (merged,) = agent.workspace.list(status="archived")
    agent.workspace.restore(merged.id)
    agent.workspace.apply(tmp_path / "plan")
    assert agent.memory(merged.id).status == "active"
