import pytest
from hypothesis import given
from hypothesis import strategies as st

from slowwave.hosts.openclaw.sections import split_promoted
from slowwave.hosts.openclaw.snippets import LiveNote, is_contaminated

TITLE = "## Promoted From Short-Term Memory (2026-06-15)\n\n"
MARKER = "<!-- openclaw-memory-promotion:memory:memory/2026-06-01.md:5:5 -->\n"
SCORE = " [score=0.945 signals=4 recalls=4 avg=0.910 source=memory/2026-06-01.md:7-7]"
TAGS = " <!-- trigger: kiln, cools --> <!-- importance: 9 -->"
ENTRY = f"{MARKER}- The kiln cools for 12 hours.{SCORE}{TAGS}\n"
OWN = "# Memory\n\n- Use metric units.\n"


def test_a_section_goes_without_a_trace():
    split = split_promoted(f"{OWN}\n{TITLE}{ENTRY}\n{TITLE}{ENTRY}")
    assert split.rest == OWN
    assert {(e.text, e.path) for e in split.entries} == {("The kiln cools for 12 hours.", "memory/2026-06-01.md")}


def test_consolidated_and_grouped_entries_are_found():
    lineage = "<!-- openclaw-memory-lineage:abc -->\n"
    text = f"## Consolidated Memory (2026-06-15)\n\n### Project: shop\n\n{lineage}{MARKER}"
    split = split_promoted(f"{text}- Tills close at six. Source: memory/2026-06-01.md#L3-L3{TAGS}\n\n## Mine\n")
    assert [entry.text for entry in split.entries] == ["Tills close at six."]
    assert split.rest == "## Mine\n"


@pytest.mark.parametrize(
    ("section", "kept"),
    [
        (f"{ENTRY}- Mine.\n{ENTRY}", "- Mine.\n"),
        (f"{MARKER}- Retyped, without its score.\n", "- Retyped, without its score.\n"),
        (f"{MARKER}- Slow.{SCORE}{TAGS} Still true!\n", "- Slow. Still true!\n"),
        (f"{MARKER}- Slow.{SCORE}\n  - Mine.\n", "- Slow.\n  - Mine.\n"),
        ("- Mine. Source: docs/a.md#L1-L2\n", "- Mine. Source: docs/a.md#L1-L2\n"),
    ],
)
def test_what_a_person_wrote_in_a_section_stays(section, kept):
    assert split_promoted(f"{OWN}\n{TITLE}{section}").rest == f"{OWN}\n## Notes (2026-06-15)\n\n{kept}"


@pytest.mark.parametrize(("start", "end"), [("```", "```"), ("<!-- slowwave:start -->", "<!-- slowwave:end -->")])
def test_code_and_the_managed_block_are_left_alone(start, end):
    closed = f"{start}\n{TITLE}{ENTRY}{end}\n"
    split = split_promoted(f"{TITLE}{ENTRY}\n{closed}")
    assert len(split.entries) == 1
    assert split.rest.endswith(closed)


def test_line_endings_and_byte_order_mark_are_kept():
    text = f"\ufeff{TITLE}{ENTRY}\n{OWN}".replace("\n", "\r\n")
    assert split_promoted(text).rest == f"\ufeff{OWN}".replace("\n", "\r\n")


OWN_LINES = ["- Mine.\n", "## Mine\n", "### Deeper\n", "Some prose.\n", "<!-- a comment -->\n"]


@given(st.lists(st.sampled_from([*OWN_LINES, "\n", TITLE, ENTRY]), max_size=12))
def test_own_lines_keep_their_order_and_a_second_pass_changes_nothing(parts):
    split = split_promoted("".join(parts))
    assert [line for line in split.rest.splitlines(True) if line in OWN_LINES] == [p for p in parts if p in OWN_LINES]
    assert len(split.entries) == parts.count(ENTRY)
    assert split_promoted(split.rest).rest == split.rest


def test_a_snippet_is_found_by_its_text_and_only_as_whole_lines():
    note = LiveNote("# Shop\n\n- Added later.\n\nTills close\n  at six.\n- Restart the till only after closing.\n")
    assert note.chunk("Tills close at six.", 2) == "Tills close\n  at six.\n"
    assert note.chunk("- Restart the till", 1) is None
    assert note.chunk("at seven.", 1) is None


def test_a_snippet_that_was_cut_gets_the_rest_of_its_chunk():
    lines = [f"- Shelf {number} holds the spare parts for line {number}.\n" for number in range(40)]
    snippet = "".join(lines[5:35])[:700]
    assert LiveNote("".join(lines)).chunk(snippet, 30) == "".join(lines[5:35])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Candidate: Tills close. - confidence: 0.62 - evidence: memory/2026-06-01.md:3-3 - recalls: 0", True),
        (f"- Tills close.{SCORE}", True),
        ("- **Session Key**: agent:main - **Session ID**: 4f", True),
        ("assistant: Tills close at six.", True),
        ("- The candidate starts on Monday; we have confidence in her.", False),
        ("- Candidate: Noor Haddad starts on Monday.", False),
        ("- User: prefers short replies.", False),
    ],
)
def test_contamination(text, expected):
    assert is_contaminated(text) is expected
