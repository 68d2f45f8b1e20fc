"""What the review page is made from: the file, the changes that wait, and the past nights."""

import pytest
from editing import FIRST_ENTRIES, IMRE, KILN, STUDIO, edit, retire, write

from slowwave.interfaces.web.actions import Pressed, carry_out

TWELVE, FOURTEEN = "Kiln cools for 12 hours.", "Kiln cools for 14 hours."


def night(agent, note, *actions):
    agent.wait(days=1)
    agent.note(f"{agent.now:%Y-%m-%d}.md", note)
    edit(agent.workspace, *actions)
    return agent.run()


def waiting(agent):
    items = agent.workspace.agenda().changes.items
    return {item.memory.text: (item.action, *(earlier.text for earlier in item.replaces)) for item in items}


@pytest.fixture
def studio(agent):
    night(agent, STUDIO, *FIRST_ENTRIES)
    assert len(waiting(agent)) == len(FIRST_ENTRIES)
    agent.workspace.mark_seen(through=agent.workspace.agenda().through)
    return agent


def test_the_changes_of_skipped_nights_add_up_and_wait_until_seen_or_decided(studio):
    night(studio, "- The kiln cools for 12 hours.\n", write(TWELVE, "12", replaces=["10 hours"]))
    night(studio, "- The kiln cools for 14 hours.\n", write(FOURTEEN, "14", replaces=["12 hours"]))
    night(studio, "- Imre has stopped delivering.\n", retire("Imre", "stopped"))
    studio.run()
    assert waiting(studio) == {FOURTEEN: ("replace", KILN["text"]), IMRE["text"]: ("demote",)}
    assert studio.workspace.agenda().changes.items[0].reason == "The editor retired it: it is over."
    studio.workspace.give_verdict("keep", [studio.memory(FOURTEEN).id])
    assert list(waiting(studio)) == [IMRE["text"]]
    studio.workspace.mark_seen([studio.memory(IMRE["text"]).id])
    assert waiting(studio) == {}


def test_an_entry_that_was_seen_waits_again_when_it_changes(studio):
    glaze = write("Glaze day is Thursday.", "Glaze")
    night(
        studio,
        "- The kiln cools for 12 hours.\n- Glaze day is Thursday.\n",
        write(TWELVE, "12", replaces=["10 h"]),
        glaze,
    )
    shown = studio.workspace.agenda()
    studio.workspace.mark_seen([studio.memory(TWELVE).id])
    assert list(waiting(studio)) == [glaze["text"]]
    night(studio, "- The kiln cools for 14 hours.\n", write(FOURTEEN, "14", replaces=["12 hours"]))
    assert waiting(studio)[FOURTEEN] == ("replace", TWELVE)
    studio.workspace.mark_seen(through=shown.through)
    assert waiting(studio) == {FOURTEEN: ("replace", TWELVE)}


def test_looking_and_marking_leave_the_next_dream_nothing_to_do(studio):
    with studio.open() as dream:
        before = dream.store.revision()
        studio.workspace.mark_seen(through=studio.workspace.agenda().through)
        studio.workspace.news(mark_told=True)
        assert dream.store.revision() == before


def test_the_file_is_shown_whole_with_each_entrys_sources_and_no_secret(studio):
    text = studio.file.read_text().replace("<!-- sw:", "- Typed just now.\n<!-- sw:")
    studio.file.write_text(f"# Mine\n\nRouter password: EXAMPLE-not-real-123\n\n{text}\nThe end.\n")
    view = studio.workspace.file_view()
    assert (view.above[0], view.below) == ("# Mine", ["The end."]) and "EXAMPLE" not in view.model_dump_json()
    assert [line.text for line in view.block if line.is_entry] == studio.entries()
    heading, kiln, *_, typed = view.block
    assert (heading.text, typed.memory) == ("## Studio", None)
    assert [line.text for line in kiln.memory.excerpts[0].lines] == [STUDIO.splitlines()[3]]


def test_reverting_a_change_brings_the_earlier_entry_back_to_its_place(studio):
    before = studio.file.read_bytes()
    night(studio, "- The kiln cools for 12 hours.\n", write(TWELVE, "12", replaces=["10 hours"]))
    (change,) = studio.workspace.agenda().changes.items
    carry_out(studio.workspace, Pressed(do="revert", id=[change.memory.id], earlier=[change.replaces[0].id]))
    studio.run()
    assert (studio.file.read_bytes(), waiting(studio)) == (before, {})
