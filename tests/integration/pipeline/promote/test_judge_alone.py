"""Without an editor, the file is short unless the owner asks for more."""

import pytest
from support import codes

LOCKERS = [f"Locker {n} holds the spare parts and the printed manuals of machine {n + 500}." for n in range(60)]


def test_the_judge_alone_fills_a_short_file_and_says_how_to_get_an_editor(agent):
    agent.create(*LOCKERS)
    (warning,) = agent.run().warnings
    assert warning.code == "judge_alone" and "slowwave connect" in warning.message
    assert 2800 < len(agent.file.read_text()) <= 3000

    before = agent.entries()
    outside = next(memory for memory in agent.memories() if not memory.promoted)
    agent.workspace.pin(outside.id)
    agent.run()
    assert set(agent.entries()) == {*before, outside.text}


@pytest.mark.parametrize("key", ["budget_chars", "judge_chars"])
def test_the_owner_can_give_the_judge_more_room(agent, key):
    agent.policy(f"promotion.{key} = 10000")
    agent.create(*LOCKERS)
    assert (codes(agent.run()), len(agent.entries())) == (set(), len(LOCKERS))
