"""Under `review = true`, no verb gets round the owner."""

import pytest
from support import codes

from slowwave.errors import InputError

WALNUTS = "The owner is allergic to walnuts."
LIFT = "The lift is out of order."
LABELS = "Labels are printed in A6."
PROPOSALS = {"promote": ("promote", WALNUTS), "sweep": ("archive", LIFT), "repair": ("quarantine", LABELS)}


@pytest.fixture
def agent(agent):
    """Each of the three verbs has one change to make."""
    agent.policy("[promotion]\nmin_recalls = 1")
    agent.note("2026-03-01.md", f"- {LABELS}\n- Glaze needs two coats.\n")
    agent.create(LIFT, expires="2026-03-10")
    agent.run()
    agent.policy("review = true\n[promotion]\nmin_recalls = 1")
    agent.wait(days=2)
    agent.note("2026-03-01.md", "- Glaze needs two coats.\n")
    agent.create(WALNUTS)
    agent.recall(WALNUTS)
    return agent


def proposed(agent):
    return {(change.action, change.text) for change in agent.workspace.proposals()}


def standing(agent):
    return {memory.text: (memory.status, memory.promoted) for memory in agent.memories()}, agent.entries()


def test_each_verb_only_proposes_and_leaves_the_others_proposals_waiting(agent):
    before, expected = standing(agent), set()
    for verb, proposal in PROPOSALS.items():
        assert "review_pending" in codes(agent.run(verb))
        expected.add(proposal)
        assert (standing(agent), proposed(agent)) == (before, expected)

    agent.workspace.review(approve_all=True)

    assert [agent.memory(text).status for text in (LIFT, LABELS)] == ["archived", "quarantined"]
    assert agent.entries() == [WALNUTS]


@pytest.mark.parametrize("verb", PROPOSALS)
def test_the_flow_proposes_unless_told_to_skip_the_review(agent, verb):
    before = standing(agent)
    assert getattr(agent.workspace, verb)().counts["proposed"] == 1
    assert standing(agent) == before

    assert "review_pending" not in codes(getattr(agent.workspace, verb)(skip_review=True))
    assert standing(agent) != before


def test_a_large_loss_that_was_accepted_can_be_approved(agent):
    notes = [agent.note(f"shelf-{n}.md", f"- Shelf {n} holds the {n} mm bolts.\n") for n in range(4)]
    agent.run()
    for note in notes:
        note.unlink()
    assert agent.run("repair").counts["proposed"] == 0

    agent.run("repair", accept_missing=True)
    assert agent.memory("Shelf 1").status == "active"
    agent.workspace.review(approve=[agent.memory("Shelf 1").id])

    assert [agent.memory(f"Shelf {n}").status for n in (1, 2)] == ["quarantined", "active"]


def test_retry_does_not_get_round_it_either(agent):
    with agent.fault("lifecycle", "NEW.status = 'archived'"):
        failed = agent.run("sweep", skip_review=True)

    with pytest.raises(InputError, match="--skip-review"):
        agent.workspace.retry(failed.run_id)
    assert agent.memory(LIFT).status == "active"

    agent.workspace.retry(failed.run_id, skip_review=True)
    assert agent.memory(LIFT).status == "archived"
