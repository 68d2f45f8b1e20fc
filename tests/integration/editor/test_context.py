"""What the context adds for a message once an editor keeps the file."""

from editing import edit, retire, write


def added(agent, query):
    return agent.workspace.context(query, block=False).text


def test_an_entry_that_lost_its_room_is_added_with_its_section(studio):
    studio.policy("[promotion]\nbudget_chars = 150")
    studio.run()
    left_out = next(m for m in studio.memories() if m.section and not m.promoted)
    assert f"\n- {left_out.section}: {left_out.text}" in added(studio, left_out.text)


def test_the_line_behind_a_changed_value_is_not_added(studio):
    studio.note("2026-03-02.md", "- We now leave the kiln shut for 12 hours.\n")
    edit(studio.workspace, write("Kiln cools for 12 hours.", "12 hours", replaces=["Kiln cools"]))
    assert "10 hours" not in added(studio, "How many hours does the kiln cool?")


def test_the_line_behind_a_shortened_entry_is_still_added(studio):
    studio.note("2026-03-02.md", "- Swept the floor.\n")
    edit(studio.workspace, write("Kiln: cool 10 hours.", replaces=["Kiln cools"]))
    assert "before anyone opens it" in added(studio, "When may anyone open the kiln?")


def test_the_line_behind_a_retired_or_rejected_entry_is_not_added(studio):
    studio.note("2026-03-02.md", "- We dig our own now.\n")
    edit(studio.workspace, retire("Imre", "dig our own"))
    assert "Imre" not in added(studio, "When does Imre deliver clay?")
    studio.file.write_text(studio.file.read_text().replace("- Kiln cools for 10 hours.\n", ""))
    studio.run()
    assert "10 hours" not in added(studio, "How many hours does the kiln cool?")


def test_the_line_behind_an_entry_that_the_owner_reworded_is_not_added(studio):
    studio.workspace.reword(studio.memory("Kiln cools for 10").id, "Kiln cools for 14 hours.")
    assert "10 hours" not in added(studio, "How many hours does the kiln cool?")
