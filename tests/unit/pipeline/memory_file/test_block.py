import pytest

from slowwave.pipeline.memory_file.block import look, read_block
from slowwave.pipeline.memory_file.edits import find_rewordings

ENTRY = "Always run `make lint` on *every* file_name before Ana's release 2. It is slow."


@pytest.mark.parametrize(
    "lines",
    [
        [f"* {ENTRY}  "],
        [f"  1.  {ENTRY}"],
        ["", r"- Always run `make lint` on _every_ file\_name before Ana’s release 2. It is slow.", ""],
        ["- Always run `make lint` on *every*", "  file_name before Ana's release", r"  2\. It is slow."],
        ["- Always run", "`make lint` on *every* file_name before", "Ana's release", "2. It is slow."],
    ],
)
def test_a_formatted_entry_is_the_same_entry(lines):
    block = read_block(lines, [ENTRY])
    assert [look(text) for text in block.texts] == [look(ENTRY)]
    assert block.foreign == []


def test_a_wrap_in_unspaced_text_is_no_edit():
    assert look(read_block(["- 会议室在", "  三楼。"], []).texts[0]) == look("会议室在三楼。")


@pytest.mark.parametrize("edited", ["Use **log in**.", "Use login.", "use log in.", "Use log in"])
def test_small_edits_are_edits(edited):
    assert look(edited) != look("Use log in.")


@pytest.mark.parametrize(
    "foreign",
    [
        ["<!--", "- Ask Ana first", "", "and then decide", "-->"],
        ["```", "- not an entry", "", "```"],
        ["* * *"],
        ["### Family"],
        ["Family", "======"],
        ["| a | b |", "|---|---|"],
        ["> Quoted."],
        ["-"],
    ],
)
def test_what_is_no_entry_is_kept_as_it_is(foreign):
    block = read_block(["- One.", "", *foreign, "- Two."], ["One.", "Two."])
    assert (block.texts, block.foreign) == (["One.", "Two."], foreign)


def test_an_unclosed_comment_swallows_nothing():
    assert read_block(["<!-- oops", "- One."], ["One."]).texts == ["One."]


def test_a_typed_sub_item_joins_its_entry_and_an_indented_entry_does_not():
    lines = ["- Backups run nightly", "  - except on Sundays", "  - Two."]
    assert read_block(lines, ["Backups run nightly", "Two."]).texts == [
        "Backups run nightly; except on Sundays",
        "Two.",
    ]
    assert len(read_block(lines).texts) == 3


def test_a_bare_line_runs_on_only_from_an_unfinished_typed_one():
    lines = ["- No full stop", "the key is at", "reception.", "Gate 2 is shut."]
    assert read_block(lines, ["No full stop"]).texts == ["No full stop", "the key is at reception.", "Gate 2 is shut."]


def test_rewordings_pair_with_their_likest_entries():
    gone = {"a": "Depot A closes at 18:00.", "b": "Depot B closes at 20:00.", "c": "Use metric units."}
    longer = "Use metric units in every drawing, quote and invoice that leaves the shop."
    typed = ["Depot B closes at 21:00.", "Depot A closes at 17:00.", longer, "The cat is called Miso."]
    assert find_rewordings(gone, typed) == {typed[0]: "b", typed[1]: "a", longer: "c"}
