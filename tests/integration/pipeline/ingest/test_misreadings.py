"""Files as git, Windows and macOS leave them."""

import json
import unicodedata

import pytest
from support import codes

from slowwave import InputError
from slowwave.interfaces.cli.commands import run

WALNUTS, INVOICES = "The owner is allergic to walnuts.", "Invoices always go out on the 5th."
THEIRS, CAFE = "Invoices always go out on the 9th.", "Zoë's café always closes on Mondays."


def texts(agent):
    return sorted(memory.text for memory in agent.memories() if memory.status == "active")


def conflict(ours, theirs, base=""):
    return f"<<<<<<< HEAD\n{ours}\n{base}=======\n{theirs}\n>>>>>>> origin/main\n"


def message(result, code):
    (found,) = [warning.message for warning in result.warnings if warning.code == code]
    return found


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("base", ["", "||||||| 1a2b3c4\n- Invoices always go out on the 1st.\n"])
def test_a_conflict_in_a_note_adds_and_loses_nothing_until_it_is_resolved(agent, base, newline):
    agent.note("2026-03-01.md", f"- {INVOICES}\n")
    agent.run()
    agent.note("2026-03-01.md", f"{conflict(f'- {INVOICES}', f'- {THEIRS}', base)}- {WALNUTS}\n".replace("\n", newline))
    assert "2026-03-01.md, line 1: A git merge" in message(agent.run(), "unfinished_merge")
    assert sorted(memory.text for memory in agent.memories()) == texts(agent) == [INVOICES, WALNUTS]
    agent.note("2026-03-01.md", f"- {THEIRS}\n- {WALNUTS}\n")
    assert (codes(agent.run()), texts(agent)) == (set(), [THEIRS, WALNUTS])


@pytest.mark.parametrize(
    "note", [f"<<<<<<< HEAD\n{WALNUTS}\n", f"{WALNUTS}\n>>>>>>> main\n", f"{WALNUTS}\n=======\n>>>>>>> main\n"]
)
def test_markers_that_were_left_behind_are_no_memories(agent, note):
    agent.note("2026-03-01.md", note)
    assert (codes(agent.run()), texts(agent)) == ({"unfinished_merge"}, [WALNUTS])


def test_an_example_and_an_underlined_title_are_no_conflict(agent):
    text = f"Kitchen\n=======\n\n```\n{conflict('a', 'b')}```\n\n"
    agent.note("2026-03-01.md", f"{text}- {WALNUTS}\n")
    agent.file.write_text(text)
    assert (codes(agent.run()), agent.entries()) == (set(), [WALNUTS])


@pytest.mark.parametrize(
    "merge",
    [
        lambda text: text.replace(f"- {INVOICES}\n", conflict(f"- {INVOICES}", f"- {THEIRS}")),
        lambda text: conflict(text, text.replace(INVOICES, THEIRS)),
        lambda text: conflict("Be brief.", "Be thorough.") + text,
    ],
    ids=["entry", "whole block", "hand-written"],
)
def test_a_file_in_a_merge_is_left_alone(agent, merge):
    invoices, labels = agent.create(INVOICES, "Labels are always printed in A6.")
    agent.run()
    clean = agent.file.read_text()
    assert INVOICES in clean and "Labels" in clean
    agent.file.write_text(merge(clean))
    agent.note("2026-03-01.md", f"- {WALNUTS}\n")

    for result in (agent.run(dry_run=True), agent.run()):
        assert result.status == "completed"
        assert "MEMORY.md, line" in message(result, "unfinished_merge")
    assert codes(agent.workspace.archive(labels)) == {"unfinished_merge"}
    assert "git merge" in message(agent.workspace.status().workspaces[0], "target_unusable")
    with pytest.raises(InputError, match="git merge"):
        agent.workspace.forget(invoices)
    assert agent.file.read_text() == merge(clean)
    assert texts(agent) == [INVOICES, WALNUTS]
    assert not any(memory.pinned for memory in agent.memories())

    agent.file.write_text(clean)
    assert (codes(agent.run()), sorted(agent.entries())) == (set(), [INVOICES, WALNUTS])


def test_an_empty_notes_folder_setting_is_refused_and_packages_are_no_notes(agent):
    agent.note("2026-03-01.md", f"- {WALNUTS}\n")
    agent.note("../node_modules/left-pad/README.md", f"- {INVOICES}\n")
    agent.policy('[notes]\nfolder = ""')
    with pytest.raises(InputError, match=r"line 3: 'notes.folder': it is empty"):
        agent.run()
    agent.policy('[notes]\nfolder = "."')
    agent.run()
    assert texts(agent) == [WALNUTS]


@pytest.mark.parametrize("policy", ["", '[notes]\nfolder = "."'])
def test_a_target_in_another_case_is_the_target(agent, policy):
    agent.policy(policy)
    agent.file = agent.folder / "memory.md"
    agent.file.write_text("Always answer in Spanish.\n")
    agent.note("2026-03-01.md", f"- {WALNUTS}\n")
    agent.run()
    assert (agent.entries(), texts(agent)) == ([WALNUTS], [WALNUTS])
    assert [path.name for path in agent.folder.glob("*.md")] == ["memory.md"]


def test_another_case_does_not_lead_out_of_the_workspace(agent, tmp_path):
    (tmp_path / "outside.md").touch()
    (agent.folder / "CLAUDE.md").symlink_to(tmp_path / "outside.md")
    agent.policy('[promotion]\ntarget = "claude.md"')
    with pytest.raises(InputError, match="leads out"):
        agent.run()


def test_utf16_that_was_appended_is_named_and_not_stored(agent):
    first = f"- {WALNUTS}\n".encode()
    agent.note("2026-03-01.md", first)
    agent.run()
    appended = f"- {INVOICES}\r\n".encode("utf-16-le")
    agent.note("2026-03-01.md", first + appended)
    assert "line 2: this is UTF-16" in message(agent.run(), "note_skipped")
    assert texts(agent) == [WALNUTS]
    agent.file.write_bytes(agent.file.read_bytes() + appended)
    with pytest.raises(InputError, match=r"MEMORY.md, line 5: this is UTF-16"):
        agent.run()


def test_files_saved_again_in_another_unicode_form_are_unchanged(agent):
    note = agent.note("2026-03-01.md", f"- {WALNUTS}\n- {CAFE}\n")
    agent.create(CAFE)
    agent.run()
    assert CAFE in agent.entries()
    before = agent.memories()
    for path in (note, agent.file):
        path.write_text(unicodedata.normalize("NFD", path.read_text()))
    saved = agent.file.read_bytes()
    assert "hand_edits" not in agent.run().counts
    assert (agent.memories(), agent.file.read_bytes()) == (before, saved)


def test_an_entry_that_was_pasted_back_with_colour_codes_is_not_rejected(agent):
    agent.create(WALNUTS, CAFE)
    agent.run()
    before = agent.memories()
    agent.file.write_text(agent.file.read_text().replace(f"- {CAFE}", f"\x1b[32m- {CAFE}\x1b[0m"))
    assert "hand_edits" not in agent.run().counts
    assert agent.memories() == before


def test_an_exclusion_matches_a_name_in_either_unicode_form(agent):
    agent.policy('[notes]\nexclude = ["privé"]')
    agent.note(unicodedata.normalize("NFD", "privé/2026-03-01.md"), f"- {WALNUTS}\n")
    assert agent.run().counts["notes"] == 0


@pytest.mark.parametrize(("name", "target"), [("loop.md", "loop.md"), ("loop", "loop"), ("lost.md", "nowhere")])
def test_a_broken_link_is_named_and_the_dream_goes_on(agent, name, target):
    agent.note("2026-03-01.md", f"- {WALNUTS}\n")
    (agent.folder / "memory" / name).symlink_to(target)
    result = agent.run()
    assert (result.status, texts(agent)) == ("completed", [WALNUTS])
    assert message(result, "link_broken").startswith(f"memory/{name} is a link")


def test_a_notes_folder_or_a_target_that_links_to_itself_is_named(agent):
    (agent.folder / "memory").rmdir()
    (agent.folder / "memory").symlink_to("memory")
    result = agent.run()
    assert (result.status, codes(result)) == ("completed", {"link_broken", "notes_folder_missing"})
    agent.file.symlink_to("MEMORY.md")
    assert "leads back to itself" in agent.run().failed_pages[0].error


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["pin", "zzz"], "not_found", "zzz"),
        (["list", "--now", "soon"], "bad_input", "soon"),
        (["list", "--colour"], "bad_input", "--colour"),
        (["lsit"], "bad_input", "lsit"),
    ],
)
def test_with_json_an_error_is_json(agent, capsys, arguments, code, cause):
    arguments = [*arguments, "-w", str(agent.folder)]
    assert (run(arguments), capsys.readouterr().out) == (2, "")
    assert run([*arguments, "--json"]) == 2
    printed = capsys.readouterr()
    error = json.loads(printed.out)["error"]
    assert error["code"] == code
    assert cause in error["message"] and cause in printed.err
