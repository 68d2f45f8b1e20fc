"""The owner's decisions bind the editor as far as they reach, and no further."""

import pytest
from editing import IMRE, KILN, edit, retire, write

NEWS = "- The kiln now cools for 12 hours.\n- Imre has stopped delivering.\n"
TWELVE = write("Kiln cools for 12 hours.", "12 hours", replaces=["10 hours"])
BIKE = "Rides a green cargo bike."


@pytest.fixture
def undone(studio, editor):
    studio.note("2026-03-10.md", NEWS)
    editor.says(TWELVE, retire("Imre", "stopped"))
    studio.workspace.undo(studio.run().run_id)
    return studio


@pytest.mark.parametrize("hours", [12, 14])
def test_a_later_note_changes_what_an_undo_brought_back(undone, editor, hours):
    undone.note("2026-03-11.md", f"- From now on the kiln cools for {hours} hours.\n- Imre has moved away.\n")
    later = write(f"Kiln cools for {hours} hours.", "From now on", replaces=["10 hours"])
    editor.says(later, retire("Imre", "moved away"))
    undone.run()
    assert {later["text"], KILN["text"], IMRE["text"]} & set(undone.entries()) == {later["text"]}
    assert "rejected" not in editor.requests[-2]


def test_an_undone_change_is_not_made_again_from_the_same_lines(undone, editor):
    before = undone.file.read_bytes()
    undone.note("2026-03-10.md", NEWS + "- Swept the floor.\n")
    padded = write("Let the kiln rest 12 hours.", "12 hours", "Swept", replaces=["10 hours"])
    editor.says(TWELVE, TWELVE | {"replaces": ()}, padded, retire("Imre", "stopped"), retire("Imre"))
    assert undone.run().counts["editor_refused"] == 5 and undone.file.read_bytes() == before


def test_only_a_new_line_retires_a_restored_entry_again(studio):
    id = studio.memory(IMRE["text"]).id
    studio.note("2026-03-10.md", NEWS)
    edit(studio.workspace, retire("Imre", "stopped"))
    studio.workspace.restore(id)
    studio.note("2026-03-10.md", NEWS + "- Swept the floor.\n")
    edit(studio.workspace, retire("Imre", "stopped"))
    assert IMRE["text"] in studio.entries()
    studio.note("2026-03-11.md", "- Imre has moved away.\n")
    edit(studio.workspace, retire("Imre", "moved away"))
    assert IMRE["text"] not in studio.entries()


@pytest.mark.parametrize("decision", ["pin", "keep", "reword"])
def test_a_change_to_the_owners_entry_reaches_the_owner(studio, editor, decision):
    id = studio.memory(KILN["text"]).id
    if decision == "reword":
        studio.file.write_text(studio.file.read_text().replace("cools for 10", "cools for a full 10"))
        studio.run()
    else:
        studio.workspace.give_verdict(decision, [id])
    before = studio.file.read_bytes()
    studio.note("2026-03-10.md", NEWS)
    editor.says(TWELVE, retire("10 hours", "12 hours"))
    (warning,) = (it.message for it in studio.run().warnings if it.code == "pinned_entry_outdated")
    assert "10 hours" in warning and "it is over; see memory/2026-03-10.md:1" in warning
    studio.run()
    (suggestion,) = (it for it in studio.workspace.suggestions() if TWELVE["text"] in it.text)
    assert suggestion.reason.startswith("It waits for your approval: it would") and id not in suggestion.reason
    assert studio.file.read_bytes() == before
    studio.workspace.review(approve=[suggestion.id])
    assert TWELVE["text"] in studio.entries() and ("10 hours" in studio.file.read_text()) == (decision != "keep")


def test_a_rejection_holds_for_its_subject_under_any_name_and_for_no_other(studio, editor):
    studio.note("2026-03-10.md", "## Marta\n- Rides a green cargo bike.\n")
    edit(studio.workspace, write(BIKE, "green", section="Marta"))
    studio.file.write_text(studio.file.read_text().replace(f"- {BIKE}\n", ""))
    studio.note("2026-03-11.md", "## Transport\n- Marta came on her green cargo bike.\n\n## Ben\n- Has one too.\n")
    again = [write(BIKE, "Marta came", section=name) for name in ("Marta", "Marta Silva", "Family", "Transport")]
    editor.says(*again, write("Marta rides a green cargo bike.", "Marta came"), write(BIKE, "one too", section="Ben"))
    assert studio.run().counts["editor_refused"] == 5
    assert editor.requests[0]["rejected"] == [f"Marta: {BIKE}"]
    assert f"Ben\n- {BIKE}" in studio.file.read_text().replace("\n\n", "\n")
    assert studio.file.read_text().count("cargo") == 1


def test_a_rejected_fact_with_its_own_subject_does_not_return_under_a_new_heading(studio):
    studio.file.write_text(studio.file.read_text().replace(f"- {IMRE['text']}\n", ""))
    studio.note("2026-03-10.md", "## Suppliers\n- Imre came with clay, as on all Tuesdays.\n")
    edit(studio.workspace, IMRE | {"section": "Suppliers"})
    assert "Imre" not in studio.file.read_text()


def test_the_peanut_allergy_that_was_deleted_for_one_person_can_be_written_for_another(studio):
    for day, name in ((10, "Marta"), (11, "Ben"), (12, "Daniel"), (13, "Daniela")):
        studio.note(f"2026-03-{day}.md", f"## {name}\n- Has a peanut allergy.\n")
        edit(studio.workspace, write("Has a peanut allergy", "peanut", section=name))
        assert name in studio.file.read_text() and "Has a peanut allergy" in studio.entries()
        studio.file.write_text(studio.file.read_text().replace("- Has a peanut allergy\n", ""))


def test_explain_says_nothing_of_the_judge_about_an_entry(studio):
    studio.recall("The kiln cools for 10 hours before anyone opens it.", path="memory/2026-03-01.md")
    studio.run()
    explained = studio.workspace.explain(studio.memory(KILN["text"]).id)
    text = "\n".join(explained.lines())
    assert "A search found it, or a line that it cites, on 1 day." in text
    assert "+0.28  frequency   on how many days a search found it" in text
    assert not any(words in text for words in ("Never recalled", "min_recalls", "probability"))
    assert (explained.probability, explained.grounds, explained.checks) == (None, {}, [])


def test_undoing_an_approved_replacement_lets_it_be_approved_again(studio, editor):
    before = studio.file.read_bytes()
    studio.note("2026-03-10.md", NEWS)
    editor.says(TWELVE, findings={"12 hours": "ask_owner"})
    studio.run()
    (id,) = (it.id for it in studio.workspace.suggestions())
    studio.workspace.undo(studio.workspace.review(approve=[id]).run_id)
    studio.run()
    assert studio.file.read_bytes() == before
    studio.workspace.review(approve=[id])
    assert TWELVE["text"] in studio.entries() and KILN["text"] not in studio.entries()


@pytest.mark.parametrize("gone", [[0], [2], [0, 1], [3, 0, 1, 2]])
def test_restored_entries_and_their_sections_return_to_their_places(studio, gone):
    before, ids = studio.file.read_bytes(), [memory.id for memory in studio.workspace.context().memories]
    for place in gone:
        studio.workspace.give_verdict("drop", [ids[place]])
    studio.run()
    for place in gone:
        studio.workspace.restore(ids[place])
    assert studio.file.read_bytes() == before


def test_a_reworded_entry_keeps_its_place(studio):
    first, *others = studio.workspace.context().memories
    studio.workspace.reword(first.id, "The kiln needs half a day to cool.")
    assert studio.entries() == ["The kiln needs half a day to cool.", *(memory.text for memory in others)]
