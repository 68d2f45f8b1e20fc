import pytest
from support import codes, slowwave

from slowwave.errors import InputError

BACKUPS = "Backups run at 02:00."
INVOICES = "Invoices go out on the 5th of each month."


def proposed(agent):
    return [(change.action, change.text) for change in agent.workspace.proposals()]


def standing(agent):
    return {memory.text: (memory.status, memory.promoted) for memory in agent.memories()}


def test_only_what_is_approved_is_written_and_the_rejected_is_not_proposed_again(agent):
    agent.policy("review = true")
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- {INVOICES}\n")
    result = agent.run()
    assert "review_pending" in codes(result)
    assert not agent.file.exists()
    assert proposed(agent) == [("promote", BACKUPS), ("promote", INVOICES)]
    agent.workspace.review(approve=[agent.memory(BACKUPS).id[:6]], reject=[agent.memory(INVOICES).id])
    assert agent.entries() == [BACKUPS]
    agent.wait(days=1)
    assert "review_pending" not in codes(agent.run())
    assert (proposed(agent), agent.entries()) == ([], [BACKUPS])


@pytest.fixture
def every_kind(agent):
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- {INVOICES}\n- Standup is at 09:30.\n")
    agent.create("The lift is out of order.", expires="2026-03-10")
    agent.run()
    agent.policy("review = true")
    agent.wait(days=2)
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- Standup is at 09:30.\n")
    agent.note("2026-03-11.md", "- Standup is now at 10:15.\n- The backup runs at 02:00\n")
    written = agent.file.read_bytes()
    agent.run()
    assert agent.file.read_bytes() == written
    assert {status for status, _ in standing(agent).values()} == {"active"}
    actions = {action for action, _ in proposed(agent)}
    assert actions == {"promote", "demote", "merge", "supersede", "quarantine", "archive"}
    return agent


def test_no_kind_of_rejected_change_is_proposed_again(every_kind):
    agent, before = every_kind, proposed(every_kind)
    found = standing(agent)
    agent.workspace.review(reject=[change.id for change in agent.workspace.proposals()])
    agent.wait(days=1)
    agent.run()
    assert not set(proposed(agent)) & set(before)
    assert standing(agent) == found


def test_approving_all_leaves_nothing_to_propose(every_kind):
    result = every_kind.workspace.review(approve_all=True)
    assert (result.counts["skipped"], result.counts["undecided"]) == (0, 0)
    assert set(every_kind.entries()) == {BACKUPS, "Standup is now at 10:15."}
    every_kind.run()
    assert proposed(every_kind) == []


def test_a_promotion_waits_for_the_demotion_that_makes_its_room(agent):
    limit = "[promotion]\nbudget_chars = 119"
    agent.policy(limit)
    (old,) = agent.create(INVOICES)
    agent.run()
    agent.policy(f"review = true\n{limit}")
    (new,) = agent.create(BACKUPS)
    agent.workspace.feedback(new, "helpful")
    agent.run()
    assert "change_skipped" in codes(agent.workspace.review(approve=[new]))
    assert agent.entries() == [INVOICES]
    agent.workspace.review(approve=[new, old])
    assert agent.entries() == [BACKUPS]


def test_a_wrong_id_decides_nothing(agent):
    agent.policy("review = true")
    (id,) = agent.create(BACKUPS)
    agent.run()
    for decision in ({"approve": [id, "nope"]}, {"approve": [id], "reject": [id]}, {"reject": [""]}):
        with pytest.raises(InputError):
            agent.workspace.review(**decision)
    assert proposed(agent) == [("promote", BACKUPS)]


def test_explain_and_the_report_say_that_a_change_needs_approval(agent, tmp_path):
    agent.policy("review = true")
    (id,) = agent.create(BACKUPS)
    agent.run()
    page = tmp_path / "report.html"

    agent.workspace.report(page)
    assert "only proposes" in " ".join(agent.workspace.explain(id).lines())
    assert "1 proposal." in page.read_text()
    assert "It enters once you approve." in page.read_text()

    agent.workspace.review(approve_all=True)
    agent.workspace.report(page)
    assert "only proposes" not in " ".join(agent.workspace.explain(id).lines())
    assert "slowwave review" not in page.read_text()


def test_the_command_does_not_drop_a_decision_given_with_list(agent):
    assert "--list only shows" in slowwave("review", "--list", "--approve-all", "-w", agent.folder, status=2).stderr


def test_keeping_a_memory_rejects_every_proposal_to_take_it_away(every_kind):
    agent, entries = every_kind, every_kind.entries()
    leaving = [change for change in agent.workspace.proposals() if change.action != "promote"]

    agent.workspace.give_verdict("keep", [change.id for change in leaving])
    agent.wait(days=1)
    agent.run()

    assert set(entries) <= set(agent.entries())
    assert {change.key for change in leaving}.isdisjoint(change.key for change in agent.workspace.proposals())


def test_rejecting_a_promotion_teaches_no_lesson(agent):
    agent.policy("review = true")
    (id,) = agent.create(BACKUPS)
    agent.run()
    agent.workspace.review(reject=[id])
    assert (proposed(agent), agent.workspace.lessons()) == ([], [])


def test_approving_a_promotion_leaves_the_supersession_waiting(every_kind):
    every_kind.workspace.review(approve=[every_kind.memory("now at 10:15").id])
    assert ("supersede", "Standup is at 09:30.") in proposed(every_kind)
    assert every_kind.memory("09:30").status == "active"


def test_a_line_that_left_its_note_is_not_promoted_on_an_old_proposal(agent):
    agent.policy("review = true")
    agent.note("2026-03-01.md", f"- {BACKUPS}\n- {INVOICES}\n")
    agent.run()
    agent.note("2026-03-01.md", f"- {INVOICES}\n")
    assert agent.workspace.review(approve_all=True).counts["skipped"] == 1
    assert agent.entries() == [INVOICES]


def test_a_dream_in_review_leaves_only_the_proposed_pairs_to_compare_again(every_kind):
    paired = {
        id for change in every_kind.workspace.proposals() if change.other_id for id in (change.id, change.other_id)
    }
    (new,) = every_kind.create("The van is serviced in May.")
    every_kind.run()
    rows = every_kind.sql("SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND NOT compared")
    left = {row["memory_id"] for row in rows}
    assert new not in left and left and left <= paired
