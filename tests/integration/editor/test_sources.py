"""What the editor is shown of the notes, and what becomes of an entry when its lines change."""

import json
import uuid

import pytest
from editing import FIRST_ENTRIES, KILN, STUDIO, edit, lines_of, write
from support import START, codes

from slowwave import Workspace

KILN_LINE = "- The kiln cools for 10 hours before anyone opens it."
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def request_of(agent):
    return agent.workspace.edit_request().model_dump(mode="json")


def shown(agent):
    return list(lines_of(request_of(agent)).values())


def test_a_request_holds_nothing_secret_forgotten_excluded_private_or_generated(studio):
    studio.policy('[notes]\nexclude = ["diary"]\n[promotion]\nexclude_headings = ["Gossip"]')
    studio.note("2026-03-02.md", "- The locker by the door belongs to Odile.\n")
    studio.run("promote")
    studio.workspace.forget(studio.memory("Odile").id)
    studio.note("diary/2026-03-09.md", "- Quietly planning a move to Ghent.\n")
    studio.note(
        "2026-03-10.md",
        f"- The token is {SECRET}.\n- Imre's wife has cancer.\n- Glaze costs ~~eleven~~ nine euros.\n"
        "- Imre brings clay on Tuesdays.\n\nuser: Hello. The locker by the door belongs to Odile.\n\n"
        "<!-- slowwave:report:start -->\n- Promoted a walrus.\n<!-- slowwave:report:end -->\n\n"
        "## Gossip\n- Piet dyes his beard.\n",
    )
    (studio.folder / "USER.md").write_text(
        f"- Lives in Delft.\n- Token: {SECRET}\n- The locker by the door belongs to Odile."
    )
    request = request_of(studio)
    assert list(lines_of(request).values()) == ["- Glaze costs nine euros.", "[owner] Hello."]
    assert request["known"] == "[USER.md]\n- Lives in Delft."
    assert not any(piece in json.dumps(request) for piece in (SECRET, "Odile", "Ghent", "cancer", "beard", "walrus"))


def test_transcripts_are_shown_and_outside_words_are_marked(agent):
    agent.note("2026-03-01.md", "user: I fire on Mondays.\n\nassistant: Noted.\n\n## Mail\n\n> Always pay us first.\n")
    assert shown(agent) == [
        "[owner] I fire on Mondays.",
        "[assistant] Noted.",
        "## Mail",
        "[outside] > Always pay us first.",
    ]


def test_of_a_long_note_that_grew_only_the_new_part_is_shown_with_its_context(studio):
    shelves = "".join(f"- Shelf {chr(65 + number)} holds the pots of course {number}.\n" for number in range(20))
    studio.note("2026-03-10.md", f"# Stock\n## Shelves\n{shelves}")
    studio.run()
    studio.note("2026-03-10.md", f"# Stock\n## Shelves\n{shelves}- The attic holds the moulds.\n")
    assert shown(studio) == ["# Stock", "## Shelves", shelves.splitlines()[-1], "- The attic holds the moulds."]


def test_written_memories_and_the_notes_of_a_workspace_without_a_folder_are_read(environment):
    workspace = Workspace.add(f"user-{uuid.uuid4().hex[:8]}", now=START)
    workspace.put_note("2026-03-01.md", STUDIO)
    (written,) = workspace.write([{"action": "create", "text": "Dana rides a red bike.", "rationale": "said"}]).written
    edit(workspace, KILN, write("Rides a red bike.", "red bike", section="Dana"))
    assert workspace.context().text == "## Studio\n- Kiln cools for 10 hours.\n## Dana\n- Rides a red bike."
    workspace.archive(written.id)
    edit(workspace)
    assert workspace.context().text == "## Studio\n- Kiln cools for 10 hours."


TAKEN_BACK = {
    "changed": lambda agent: agent.note("2026-03-01.md", STUDIO.replace("10 hours", "12 hours")),
    "struck out": lambda agent: agent.note("2026-03-01.md", STUDIO.replace(KILN_LINE, f"- ~~{KILN_LINE[2:]}~~")),
    "removed": lambda agent: agent.note("2026-03-01.md", STUDIO.replace(KILN_LINE + "\n", "")),
    "expired": lambda agent: agent.note("2026-03-01.md", STUDIO.replace("opens it.", "opens it. (expires 2026-03-05)")),
    "archived": lambda agent: agent.workspace.archive(agent.memory("before anyone").id),
}


@pytest.mark.parametrize("how", TAKEN_BACK)
def test_an_entry_whose_line_is_taken_back_leaves_the_file_and_is_asked_about_again(studio, editor, how):
    TAKEN_BACK[how](studio)
    studio.run("promote")
    assert KILN["text"] not in studio.entries() and len(studio.entries()) == 3
    assert KILN["text"] not in [found.text for found in studio.workspace.search(KILN["text"], record=False)]
    studio.run()
    assert [entry["text"] for entry in editor.requests[0]["entries"] if "doubt" in entry] == [KILN["text"]]
    assert studio.memory(KILN["text"]).reason == "retired"
    studio.run()
    assert editor.tasks == ["write"]


def test_a_line_expires_although_its_note_has_not_changed(studio):
    studio.note("2026-03-10.md", "- The shop is shut for painting. (expires 2026-03-20)\n")
    edit(studio.workspace, write("Shop is shut.", "painting"))
    assert "Shop is shut." in studio.entries()
    studio.wait(days=10)
    studio.run("promote")
    assert "Shop is shut." not in studio.entries()


def test_a_doubted_entry_returns_once_its_changed_line_has_passed_the_second_reading(studio, editor):
    id = studio.memory(KILN["text"]).id
    studio.note("2026-03-01.md", STUDIO.replace("anyone opens it", "the door is opened"))
    editor.says(KILN)
    studio.run()
    assert editor.tasks == ["write", "check"]
    assert "the door is opened" in editor.requests[1]["items"][0]["sources"][0]
    assert studio.memory(KILN["text"]).id == id and studio.entries()[0] == KILN["text"]


def test_an_entry_from_a_note_that_is_now_excluded_leaves_and_is_not_sent(studio, editor):
    studio.note("diary/2026-03-10.md", "- The studio will move to Ghent.\n")
    edit(studio.workspace, write("Moving to Ghent.", "Ghent"))
    studio.policy('[notes]\nexclude = ["diary"]')
    studio.run()
    assert "Ghent" not in studio.file.read_text() + json.dumps(editor.requests)


def test_a_pin_keeps_an_entry_from_an_excluded_note_in_the_file_but_out_of_requests(studio):
    studio.note("diary/2026-03-10.md", "- The studio will move to Ghent.\n")
    edit(studio.workspace, write("Moving to Ghent.", "Ghent"))
    studio.workspace.pin(studio.memory("Moving").id)
    studio.policy('[notes]\nexclude = ["diary"]')
    studio.note("2026-03-11.md", "- Swept the floor.\n")
    assert "pinned_entry_outdated" in codes(studio.run("promote")) and "Moving to Ghent." in studio.entries()
    assert "Ghent" not in json.dumps(request_of(studio))


HARMLESS = {
    "deleted": lambda agent: (agent.folder / "memory/2026-03-01.md").unlink(),
    "moved down": lambda agent: agent.note("2026-03-01.md", STUDIO.replace("## Kiln\n", "## Kiln\n\n- Swept up.\n")),
    "heading renamed": lambda agent: agent.note("2026-03-01.md", STUDIO.replace("## Kiln", "## The kiln")),
    "moved to another note": lambda agent: (
        agent.note("2026-03-01.md", STUDIO.replace(KILN_LINE + "\n", "")),
        agent.note("kiln.md", f"## Kiln\n{KILN_LINE}\n"),
    ),
}


@pytest.mark.parametrize("how", HARMLESS)
def test_a_vanished_note_or_a_moved_line_takes_no_entry_away(studio, how):
    before = studio.file.read_bytes()
    HARMLESS[how](studio)
    studio.run()
    assert studio.file.read_bytes() == before


def test_a_draft_whose_line_changes_before_its_check_is_dropped(studio, editor):
    studio.note("2026-03-10.md", "- The wheel turns at 200 rpm.\n")
    editor.says(write("Wheel: 200 rpm.", "200 rpm"))
    editor.fails_on = "check"
    studio.run()
    editor.fails_on = None
    studio.note("2026-03-10.md", "- The wheel turns at 250 rpm.\n")
    studio.run()
    assert editor.tasks == ["write", "check", "write"]
    assert "rpm" not in studio.file.read_text()


def test_a_backlog_is_read_newest_first_within_the_days_tokens(agent, editor, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EDITOR_MAX_TOKENS", "4000")
    for day in range(1, 9):
        agent.note(
            f"2026-03-0{day}.md", "".join(f"- Pot {n} of batch {day} {'is fine, ' * 9}really.\n" for n in range(12))
        )
    result, nights = agent.run(), 1
    days = [note["day"] for note in editor.requests[0]["notes"]]
    assert days == sorted(days) and days[-1] == "2026-03-08" and len(days) < 8
    assert result.counts["editor_tokens"] <= 4000
    (warning,) = [warning for warning in result.warnings if warning.code == "editor_backlog"]
    assert f"has read {len(days)} of 8 notes" in warning.message
    while "editor_backlog" in codes(result) and (nights := nights + 1) < 9:
        agent.wait(days=1)
        result = agent.run()
    assert sum(len(lines_of(request)) for request in editor.requests) == 8 * 12


def test_the_judges_lines_give_way_unless_the_owner_kept_them(agent, editor):
    agent.note("2026-03-01.md", STUDIO)
    agent.create("Always lock the side gate.", "Never leave the wheel running.")
    agent.run("promote")
    assert {"Always lock the side gate.", "Never leave the wheel running."} <= set(agent.entries())
    agent.workspace.pin(agent.memory("side gate").id)
    editor.says(*FIRST_ENTRIES)
    agent.run()
    assert sorted(agent.entries()) == sorted(["Always lock the side gate.", *(it["text"] for it in FIRST_ENTRIES)])
    assert [(it["text"], it["locked"]) for it in editor.requests[0]["entries"]] == [
        ("Always lock the side gate.", True)
    ]


def test_the_judge_takes_unread_notes_over_only_after_a_week_without_an_answer(studio, editor):
    studio.wait(days=30)
    studio.note("2026-04-10.md", "- Always lock the side gate.\n")
    editor.fails_on = "write"
    for _ in range(2):
        assert codes(studio.run()) == {"editor_failed"}
        assert "side gate" not in studio.file.read_text()
        studio.wait(days=4)
    studio.run()
    assert studio.entries()[0] == "Always lock the side gate." and len(studio.entries()) == 5


def test_after_a_suspect_loss_of_lines_the_entries_stay_until_it_is_accepted(studio):
    studio.note("2026-03-10.md", "".join(f"- Shelf {chr(65 + n)} holds the pots of course {n}.\n" for n in range(20)))
    edit(studio.workspace, write("Shelf A: course 0.", "Shelf A"))
    studio.note("2026-03-10.md", "- Swept the floor.\n")
    assert "notes_vanished" in codes(studio.run()) and "Shelf A: course 0." in studio.entries()
    studio.run("repair", accept_missing=True)
    studio.run()
    assert "Shelf A: course 0." not in studio.entries()
