import pytest

from slowwave.model.statement import Role, Title
from slowwave.notes.reader import read_note
from slowwave.notes.titles import names_in, owner_of


@pytest.mark.parametrize("name", ["Anna", "Ines", "Lukas", "Mohammed", "Norvale", "Globex"])
def test_a_file_that_is_named_for_someone_gives_its_lines_that_name(name):
    assert owner_of(f"memory/{name.lower()}.md", []) == name


@pytest.mark.parametrize("word", ["pay", "wages", "fridge", "tennis", "password", "garten"])
def test_a_common_word_is_nobodys_name(word):
    assert not owner_of(f"memory/{word}.md", [])


@pytest.mark.parametrize(
    ("heading", "subjects"),
    [("Implemented", []), ("Bugs fixed", []), ("Late Evening Session — Kiln", ["Kiln"]), ("Shed", ["Shed"])],
)
def test_a_heading_that_only_reports_work_is_no_subject(heading, subjects):
    assert names_in(Title(Role.HEADING, heading, 1, 2)) == subjects


def test_a_long_parent_item_gives_no_subject_that_is_cut_off():
    parent = f'Kiln timer (`~/{"workshop/" * 8}timer.md`) — started by: "fire up", "begin the firing"'
    child = read_note(f"- {parent}\n  - Logs go to the blue folder.\n").statements[-1]
    subjects = [name for title in child.titles for name in names_in(title)]
    assert "Kiln timer" in subjects
    assert not [name for name in subjects if "fire" in name]
