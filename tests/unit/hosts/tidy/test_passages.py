from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slowwave.hosts.tidy.limits import cut_from_file, cut_from_index
from slowwave.hosts.tidy.note import MovedNote, Record
from slowwave.hosts.tidy.passages import Lines
from slowwave.pipeline.memory_file.document import parse_document
from slowwave.pipeline.memory_file.imports import without_imports
from slowwave.pipeline.memory_file.targets import DryTarget, FileTarget

LINES = ["# Top", "## Part", "### Sub", "", "", "- item", "  - nested", "- [a](a.md) — é", "prose", "```", "<!-- c -->"]


def lines_of(content):
    return Lines(parse_document(Path("MEMORY.md"), content))


@given(
    st.lists(st.sampled_from(LINES), min_size=1, max_size=25),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from([5, 500]),
    st.randoms(use_true_random=False),
)
def test_any_passages_come_back_byte_for_byte(texts, newline, mark, longest, random):
    content = mark + newline.join(["first", "", *texts])
    lines, note = lines_of(content), MovedNote(DryTarget(FileTarget(Path("/nonexistent/note.md"))))
    leaving = [each for each in lines.passages(longest, is_index=random.random() < 0.5) if random.random() < 0.6]
    note.add([Record(p.id, "run", lines.place_of(p), "why", p.heading, p.text) for p in leaving])
    lines.remove(leaving)
    for record in note.records():
        lines.insert(record.text, record.place, record.heading)
    assert lines.content == content


def test_a_section_comes_back_below_what_was_added_above_it():
    lines = lines_of("# M\n\n## A\n- one\n\n## B\n- two\n\n## C\n- three\n")
    section = lines.passages(500, is_index=False)[1]
    edited = lines_of("# M\n\n## A\n- one\n- new\n\n## C\n- three\n")
    edited.insert(section.text, lines.place_of(section), section.heading)
    assert edited.content == "# M\n\n## A\n- one\n- new\n\n## B\n- two\n\n## C\n- three\n"


def test_each_host_cuts_off_other_lines():
    assert "lines 101 to 149" in cut_from_index(("é" * 249 + "\n") * 149)
    assert "lines 150 to 251" in cut_from_file("MEMORY.md", ("x" * 99 + "\n") * 300, 20_000)
    assert "loads all of it" in cut_from_file("CLAUDE.md", "x" * 30_000, 20_000)


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("@README first, then **@~/.ssh/config**.", "`@README` first, then **`@~/.ssh/config`**."),
        ("Run `npm i @types/node`, see https://example.org/@ines", None),
        ("A stray ` before @a.md", "A stray ` before ``@a.md``"),
    ],
)
def test_only_what_would_be_imported_gets_backticks(line, written):
    assert without_imports(line) == (written or line)
