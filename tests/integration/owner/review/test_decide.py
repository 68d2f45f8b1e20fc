import pytest
from support import codes

from slowwave.errors import InputError, NotFoundError

KILN = "The kiln must always cool for 12 hours before it is opened."
RULES = [f"Always send the weekly {kind} report to the accountant by email." for kind in ("sales", "stock")]


def test_never_bears_on_similar_lines_until_it_is_withdrawn_and_drop_does_not(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n- {RULES[0]}\n")
    agent.run()
    sales = agent.memory(RULES[0]).id

    agent.workspace.give_verdict("never", [sales])
    assert agent.entries() == [KILN]
    agent.note("2026-03-02.md", f"- {RULES[1]}\n")
    agent.run()
    assert agent.entries() == [KILN]
    assert agent.workspace.explain(RULES[1]).taught_by == [sales]
    agent.workspace.give_verdict("withdraw", [sales])
    agent.run()
    assert sorted(agent.entries()) == [RULES[1], KILN]

    agent.workspace.give_verdict("keep", [sales])
    assert RULES[0] in agent.entries()
    agent.workspace.give_verdict("drop", [sales])
    agent.run()
    assert (sorted(agent.entries()), agent.workspace.lessons()) == ([RULES[1], KILN], [])


def test_similar_suggestions_go_at_once_and_return_with_a_restore(agent):
    agent.note("2026-03-01.md", "".join(f"> {text}\n\n" for text in RULES))
    agent.run()
    first, second = (change.id for change in agent.workspace.suggestions())

    assert agent.workspace.give_verdict("never", [first]).alike == [second]
    assert agent.workspace.suggestions() == []
    agent.workspace.give_verdict("restore", [first])
    assert [change.id for change in agent.workspace.suggestions()] == [first, second]


def test_decisions_respect_the_budget_and_hand_edits_and_apply_to_all_or_none(agent):
    agent.policy("[promotion]\nbudget_chars = 149")
    (kiln,) = agent.create(KILN)
    agent.run()
    (sales,) = agent.create(RULES[0])
    agent.workspace.pin(kiln)

    assert codes(agent.workspace.give_verdict("keep", [sales])) == {"change_skipped", "owners_lines_exceed_budget"}
    with pytest.raises(NotFoundError):
        agent.workspace.give_verdict("withdraw", [sales, *agent.create(RULES[1])])
    assert (agent.entries(), len(agent.workspace.lessons())) == ([KILN], 2)

    agent.file.write_text(agent.file.read_text().replace(KILN, "Zoë is out."))
    assert not agent.workspace.give_verdict("pin", [sales]).warnings
    assert sorted(agent.entries()) == [RULES[0], "Zoë is out."]


def test_a_rewording_is_checked_and_outlasts_a_dream(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n- {RULES[0]}\n")
    agent.run()
    id = agent.memory(KILN).id

    for text in (" ", "The password is EXAMPLE-not-real-123", RULES[0], "long " * 1000):
        with pytest.raises(InputError, match="Nothing was reworded"):
            agent.workspace.reword(id, text)
    for text in (KILN, "Let the kiln cool overnight,\nand never open it while it is still warm."):
        agent.workspace.reword(id, text)
        assert set(agent.entries()) == {text.replace("\n", " "), RULES[0]}
        agent.run()
        assert set(agent.entries()) == {text.replace("\n", " "), RULES[0]}


def test_an_excerpt_quotes_only_what_the_store_holds(agent):
    note = f"## Kiln\n- Password: EXAMPLE-not-real-123\n1. {KILN}\n- Glaze needs two coats.\n"
    agent.note("2026-03-01.md", note)
    agent.run()

    def lines():
        (excerpt,) = agent.workspace.with_sources([agent.memory(KILN).id])[0].excerpts
        return [(line.number, line.text, line.own) for line in excerpt.lines]

    assert lines() == [(3, f"1. {KILN}", True), (4, "- Glaze needs two coats.", False)]
    agent.note("2026-03-01.md", f"\n{note}")
    assert lines() == [(3, KILN, True)]


def test_a_kept_entry_outlasts_an_undo_of_the_night_that_promoted_it(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n- {RULES[0]}\n")
    night = agent.run()
    agent.workspace.give_verdict("keep", [agent.memory(KILN).id])
    agent.workspace.undo(night.run_id)
    assert agent.entries() == [KILN]
