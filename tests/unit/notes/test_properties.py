import re

from hypothesis import given, settings
from hypothesis import strategies as st

from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.reader import read_note
from slowwave.notes.secrets import holds_secret
from slowwave.text import one_line, words

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)

PIECES = [
    *["\n", "\n", "\n\n", "\n- ", "\n  - ", "\n1. ", "\n> ", "\n## ", "\n```", "\n---", "\n|-|-|\n", "\n• "],
    *[" ", "\t", "**", "`", "|", ":", ". ", "。", "[ ] ", "<!--", "-->", "\0", "\x1b[2J", "\u2028", "\ud800"],
    *["<!-- slowwave:end -->", "<!-- slowwave:start -->", "slowwave:end", " (expires 2026-04-10)", " - "],
    *["It runs", "Kiln cools for hours", "钥匙在前台", "09:30", "user: ", "assistant: ", "password", "61%"],
]
notes = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)
facts = st.lists(st.integers(0, 999), min_size=1, max_size=12, unique=True).map(
    lambda numbers: [f"Locker {number} belongs to the night shift." for number in numbers]
)


@seeded
@given(notes)
def test_every_statement_is_one_safe_line_with_a_place(note):
    line_count = len(re.split(r"\r\n?|\n", note))
    for statement in read_note(note).statements:
        assert statement.text == one_line(statement.text)
        assert not re.search(r"<!--\s*slowwave", statement.text)
        assert not is_placeholder(statement.body)
        assert not holds_secret(statement.text)
        assert 1 <= statement.start_line <= statement.end_line <= line_count


@seeded
@given(notes)
def test_a_body_has_the_letters_of_its_lines_in_order(note):
    lines = re.split(r"\r\n?|\n", note)
    for statement in read_note(note).statements:
        source = iter("".join(words(" ".join(lines[statement.start_line - 1 : statement.end_line]))))
        assert all(letter in source for letter in "".join(words(statement.body)) if letter.isascii())


@seeded
@given(notes)
def test_line_endings_change_nothing(note):
    note = note.replace("\r", "")
    assert read_note(note.replace("\n", "\r\n")) == read_note(note)


@seeded
@given(facts, st.sampled_from(["- ", "* ", "+ ", "• ", "1. ", "> - ", ""]), st.sampled_from(["Keys", "09:00"]))
def test_plain_facts_come_back_word_for_word_in_any_style(sentences, marker, heading):
    found = read_note(f"## {heading}\n" + "".join(f"{marker}{each}\n" for each in sentences)).statements
    assert [(each.start_line, each.text) for each in found] == list(enumerate(sentences, 2))


@seeded
@given(notes, notes)
def test_a_labelled_secret_never_comes_out(before, after):
    assert "fern-2210x" not in repr(read_note(f"{before} password: fern-2210x {after}"))
