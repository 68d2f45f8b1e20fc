import pytest

from tests.support import codes


@pytest.mark.parametrize(
    ("note", "entries"),
    [
        (
            "## Staging\n- Backups run at 02:00.\n## Production\n- Backups now run at 04:00.\n",
            {"Staging: Backups run at 02:00.", "Production: Backups now run at 04:00."},
        ),
        (
            "## Ines\n- Prefers the phone.\n## Marek\n- Prefers email.\n",
            {"Ines: Prefers the phone.", "Marek: Prefers email."},
        ),
    ],
)
def test_facts_of_different_subjects_both_stay_and_name_them(agent, note, entries):
    agent.note("2026-03-01.md", note)
    assert codes(agent.run()) == set()
    assert set(agent.entries()) == entries


def test_the_same_words_under_two_headings_are_two_facts(agent):
    agent.note("2026-03-01.md", "## Ines\n- Prefers the phone.\n")
    agent.note("people/marek.md", "- Prefers the phone.\n")
    agent.run()
    assert set(agent.entries()) == {"Ines: Prefers the phone.", "Marek: Prefers the phone."}


def test_fragments_stay_out_and_a_labelled_value_gets_in_with_its_subject(agent):
    agent.note(
        "2026-03-01.md",
        "Monday, March 30, 2026\n\n- Daily revenue: $0\n- [ ] Publish the landing page\n"
        "  - **Why:** It drives the revenue goal.\n- Search now works.\n\n## Owner\n- Name: Ines\n",
    )
    agent.run()
    assert agent.entries() == ["Owner: Name: Ines"]


def test_a_short_list_is_one_memory_unless_one_of_its_items_was_forgotten(agent):
    agent.note("2026-03-01.md", "- stoneware\n")
    agent.run()
    agent.workspace.forget(agent.memory("stoneware").id)
    agent.note("2026-03-02.md", "Allowed in the kiln:\n- stoneware\n- porcelain\n\nGlazes in stock:\n- ash\n- tin\n")
    agent.run()
    texts = {memory.text for memory in agent.memories()}
    assert "Glazes in stock: ash; tin" in texts
    assert not any("stoneware" in text for text in texts)


def test_an_entry_leaves_once_its_day_has_passed(agent):
    lasting = {"The shop opened on April 29, 2019.", "Ines's birthday is on April 29."}
    deadline = "Deadline to dispute the invoice: April 29, 2026"
    agent.note("2026-03-09.md", "".join(f"- {line}\n" for line in [deadline, *sorted(lasting)]))
    agent.policy("[retention]\ngrace_days = 3000")
    agent.wait(days=25)
    agent.run()
    assert set(agent.entries()) == {deadline, *lasting}
    agent.wait(days=30)
    agent.run()
    assert set(agent.entries()) == lasting
    assert agent.workspace.explain(deadline).verdict.rule == "lapsed"
