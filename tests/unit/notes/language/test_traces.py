import json

import pytest

from slowwave.notes.language.traces import Traces
from slowwave.pipeline.repair.copies import shows_in_artifact

LOCKER = Traces(["Locker 14 is reserved."])


@pytest.mark.parametrize(
    "text",
    [
        "locker 14 is RESERVED",
        "- **Locker 14** is\r\n  reserved!",
        r"Note: Locker 14 is reserved\.",
        "「Locker 14 is reserved」",
    ],
)
def test_a_text_is_found_however_it_was_retyped(text):
    assert LOCKER.are_in(text)
    assert "14" not in LOCKER.redact(text)


@pytest.mark.parametrize("text", ["Locker 141 is reserved.", "Locker 1.4 is reserved.", "Footlocker 14 is reserved."])
def test_other_words_are_left_alone(text):
    assert LOCKER.redact(text) == text


def test_unspaced_scripts_are_found_inside_a_sentence():
    assert Traces(["钥匙在前台。"]).redact("会议室在三楼钥匙在前台的抽屉") == "会议室在三楼[forgotten]的抽屉"


def test_lines_are_those_on_which_it_starts():
    assert LOCKER.lines_in("# Day\n\n- Locker 14\n  is reserved.\n- Locker 14 is reserved.\n") == [3, 5]


def test_a_subject_goes_with_its_body_but_a_heading_stays():
    traces = Traces(["Printer: It takes 62 mm rolls.", "It takes 62 mm rolls."])
    note = "## Printer\n> It takes 62 mm rolls.\n- Printer: it takes\n  62 mm rolls\n"
    assert traces.lines_in(note) == [2, 3]
    assert traces.blank(note) == "## Printer\n> .\n- \n\n"


def test_json_keeps_its_shape():
    value = [{"code": "x", "message": "Locker 14 is reserved", "count": 3}]
    assert LOCKER.redact(value) == [{"code": "x", "message": "[forgotten]", "count": 3}]


def test_an_artifact_shows_a_text_that_is_escaped_cut_or_a_theme():
    text = "Zoë's spare key for the boathouse is with the harbour master."
    traces = Traces([text])
    assert shows_in_artifact(traces, json.dumps([{"text": text}]))
    assert shows_in_artifact(traces, json.dumps([{"text": text[:45] + "…"}]))
    assert shows_in_artifact(traces, text.replace("'", "&#39;"))
    assert shows_in_artifact(traces, "## Recurring themes\n\n- `boathouse`: 2 memories, in `memory/a.md`\n")
    assert not shows_in_artifact(traces, "- `kiln`: 2 memories, in `memory/a.md`\n- `The harbour is dredged.`")
