"""The managed block, in any file."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from slowwave.pipeline.memory_file.document import parse_document

pieces = st.sampled_from(["\n", "\r\n", "\r", "\ufeff", "```", "~~~", "- ", "# ", "<!--", "-->", " ", "\x0c", "\u2028"])
hand_written = st.lists(pieces | st.text(max_size=5), max_size=20).map("".join)
entries = st.lists(st.text("ab 中`", min_size=1).map("- {}".format), min_size=1, max_size=4)


@given(hand_written, entries, entries)
def test_a_block_is_added_and_replaced_without_touching_a_byte_around_it(text, first, second):
    added = parse_document(Path(), text).content_with(first)
    assert added.startswith(text)
    document = parse_document(Path(), added)
    assert (document.lines, document.content_with(first)) == (tuple(first), added)
    assert parse_document(Path(), document.content_with(second)).content_with(first) == added


def test_no_file_is_made_for_no_lines():
    assert parse_document(Path(), None).content_with([]) is None
