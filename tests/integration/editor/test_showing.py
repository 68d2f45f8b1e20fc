"""Entries outside the file: in search, lists, review and reports."""

import subprocess
from pathlib import Path

from editing import edit, write
from support import COMMAND

NOTE = "- Marta has a peanut allergy.\n- Ben has a pollen allergy.\n"
MARTA = write("Has a peanut allergy", "peanut", section="Marta")
BEN = write("Has a pollen allergy", "pollen", section="Ben")


def entries_found(agent, query):
    return [match.full_text for match in agent.workspace.search(query) if match.section]


def test_search_finds_an_entry_by_its_section_even_after_that_is_renamed(agent):
    agent.note("2026-03-01.md", NOTE)
    edit(agent.workspace, MARTA, BEN)
    assert entries_found(agent, "Marta allergy")[0] == "Marta: Has a peanut allergy"
    assert entries_found(agent, "Ben allergy")[0] == "Ben: Has a pollen allergy"
    for old, new in (("Marta", "Zofia"), ("Ben", "Marta")):
        agent.file.write_text(agent.file.read_text().replace(f"## {old}", f"## {new}"))
        agent.run("promote")
    assert entries_found(agent, "Zofia allergy")[0] == "Zofia: Has a peanut allergy"
    assert entries_found(agent, "Marta allergy")[0] == "Marta: Has a pollen allergy"


def test_an_entry_is_shown_with_its_section(agent, editor):
    agent.note("2026-03-01.md", NOTE)
    editor.says(MARTA, BEN, findings={"pollen": "ask_owner"})
    report = Path(agent.run().report).read_text()
    assert "Marta: Has a peanut" in report and "Ben: Has a pollen" in report
    for verb in (["list"], ["search", "allergy"], ["review"]):
        done = subprocess.run([COMMAND, *verb, "-w", agent.folder], capture_output=True, text=True, input="")
        assert "Ben: Has a pollen allergy" in done.stdout


def test_a_conflict_is_open_only_until_the_editor_has_read_both_lines(agent):
    agent.note("2026-03-01.md", "- The team meeting is on Monday.\n")
    agent.note("2026-03-05.md", "- The team meeting is on Friday.\n")
    assert "Open conflicts" in Path(agent.run().report).read_text()
    edit(agent.workspace, write("Team meets on Friday.", "Friday"))
    assert "Open conflicts" not in Path(agent.run().report).read_text()
