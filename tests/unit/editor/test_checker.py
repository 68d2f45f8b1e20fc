"""What an answer may do as a whole."""

import json
from datetime import date

import pytest
from answers import drop, keep

from slowwave.editor.answer import read_answer
from slowwave.editor.checker import Allowance, check
from slowwave.editor.request import Question
from slowwave.notes.language.support import Cited
from slowwave.results import AskedMemory

DAY = date(2026, 3, 1)


def checked(*lines, entries=(), others=(), locked=()):
    """Each memory's text is its id."""
    asked = {}
    for id in [*entries, *others]:
        memory = AskedMemory(id=id, text=id, day=DAY, headings=[], promoted=id in entries, locked=id in locked)
        asked[id] = Question(memory, 0.5, (DAY, "", 1), {id: Cited(id, DAY, ())}, None)
    answer = read_answer("\n".join(map(json.dumps, lines)))
    return check(answer, asked, Allowance.of(len(entries), 0.5), lambda text: False)


def supersede(*ids, by):
    return {"action": "supersede", "ids": ids, "by": by}


def words(count):
    return [f"word{number}" for number in range(count)]


@pytest.mark.parametrize(("size", "pinned"), [(1, 0), (1, 1), (2, 0), (2, 1), (3, 0), (3, 1), (6, 3), (20, 1)])
@pytest.mark.parametrize("in_one_line", [True, False])
def test_dropping_everything_for_one_rule_holds_the_rule_back(size, pinned, in_one_line):
    entries = words(size)
    drops = [drop(*entries)] if in_one_line else map(drop, entries)
    result = checked(*drops, keep("rule"), entries=entries, others=["rule"], locked=entries[:pinned])
    assert result.would_empty
    assert [(edit.action, edit.memory_id) for edit in result.edits] == [("hold", "rule")]


@pytest.mark.parametrize("lines", [[drop("junk")], [drop("junk"), keep("oven"), keep("mill")]])
def test_the_only_entry_can_still_be_dropped(lines):
    assert not checked(*lines, entries=["junk"], others=["oven", "mill"]).refused


def test_a_chain_ends_at_its_last_memory_and_a_cycle_is_refused():
    lines = supersede("b", by="c"), supersede("a", by="b"), supersede("c", by="a")
    result = checked(*lines, others=["a", "b", "c"])
    assert [(edit.memory_id, edit.successor_id) for edit in result.edits] == [("b", "c"), ("a", "c")]
    assert [(refusal.line, "each other" in refusal.reason) for refusal in result.refused] == [(3, True)]


def test_an_answer_cannot_archive_all_that_is_outside_the_file():
    others, prices = words(40), [f"flour costs {euros} euros" for euros in range(40)]
    assert not checked(supersede(*others, by="rule"), others=[*others, "rule"]).edits
    assert len(checked(*(supersede(id, by="rule") for id in others), others=[*others, "rule"]).edits) == 10
    assert not checked(supersede(*prices[1:], by=prices[0]), others=prices).refused


def test_one_entry_cannot_take_in_every_memory():
    assert "at most" in checked(keep(*words(21)), others=words(21)).refused[0].reason
