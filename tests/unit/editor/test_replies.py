import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slowwave.editor.answer import read_answer
from slowwave.editor.replies import as_json_lines

ACTIONS = [{"action": "write", "text": "Zoë strips <think> and </think> {tags}.", "cites": ["1"]}, {"action": "done"}]
WRITE, DONE = (json.dumps(action, ensure_ascii=False) for action in ACTIONS)
ANSWER = f"{WRITE}\n{DONE}\n"
DRAFT = '{"action": "retire", "entry": "e1"}'


@pytest.mark.parametrize(
    "text",
    [
        ANSWER,
        f"\ufeff{WRITE}\r\n\r\n{DONE}",
        f"{WRITE}{DONE}",
        f"Sure! Here are [all] the {{changes}}:\n\n```json\n{ANSWER}```\n\nLet me know.",
        f"Answer: {WRITE} {DONE} Anything else?",
        f"1. `{WRITE}`\n2. `{DONE}`",
        f"{WRITE} // the rule\n{DONE}",
        f"<answer>{WRITE}\n{DONE}</answer>",
        json.dumps(ACTIONS),
        f"[\n{WRITE},\n{DONE},\n]",
        json.dumps(ACTIONS, indent=2),
        json.dumps({"actions": ACTIONS}, indent=2),
        "\n".join(json.dumps(action, indent=4) for action in ACTIONS),
        f"<think>\n{DRAFT}\n{DONE}\n</think>\n\n{ANSWER}",
        f"<Thinking>{DRAFT}</Thinking>{WRITE}\n[THINK]\n{DRAFT}\n[/THINK]{DONE}",
        f"The template opened my thinking.\n{DRAFT}\n</think>\n{ANSWER}",
        f'{DRAFT}\n{{"action": ... no.</think>{ANSWER}',
        f"<think>A note says </think>, so:\n{DRAFT}\n</think>{ANSWER}",
        f"{ANSWER}<think>\n{DRAFT}",
        f'I thought of {DRAFT} but left it. Lines look like {{"action": ...}}.\n{ANSWER}',
    ],
)
def test_the_answer_is_found_and_no_draft_is(text):
    assert as_json_lines(text) == ANSWER


@pytest.mark.parametrize("text", ["", "Nothing to change.", "[]", f"<think>\n{ANSWER}"])
def test_nothing_is_found_where_there_is_no_answer(text):
    assert as_json_lines(text) == ""


@pytest.mark.parametrize("stutter", ['{"a', '{"a":', '{"a\n'])
def test_a_model_that_repeats_itself_is_given_up(stutter):
    assert DONE not in as_json_lines(f"{stutter * 500_000}\n{ANSWER}")


@pytest.mark.parametrize("lead", ["", "Answer: "])
@pytest.mark.parametrize("broken", ['{"action": "write", "text": "a "b" c"}', "{'action': 'write'}", '{"action": "wr'])
def test_a_broken_object_is_neither_mended_nor_hidden(lead, broken):
    assert as_json_lines(f"{lead}{broken}\n{DONE}") == f"{broken}\n{DONE}\n"


@given(st.lists(st.text(st.characters() | st.sampled_from('\ud800\u2028{}"\n'))), st.sampled_from([None, 2]))
def test_any_text_in_an_answer_survives_on_one_line(texts, indent):
    actions = [{"action": "write", "text": f"</think>{text}"} for text in texts]
    lines = as_json_lines(json.dumps(actions, indent=indent)).encode().decode().splitlines()
    assert list(map(json.loads, lines)) == json.loads(json.dumps(actions))


def test_an_answer_in_a_file_is_read_in_the_same_way():
    answer = read_answer(f"<think>\n{DRAFT}\n</think>\nHere:\n{json.dumps(ACTIONS, indent=2)}")
    assert answer.is_finished and [action.action for action in answer.actions.values()] == ["write"]
