"""A round of requests: write, check, one more try, and its check."""

import json
import shlex

import pytest
from editing import DANA, FIRST_ENTRIES, KILN, STUDIO, answer_to, as_answer, command_for, edit, lines_of, retire, write
from operating import PrefectApi
from support import codes

from slowwave.errors import InputError

BLOCK = """<!-- slowwave:start -->
## Studio
- Kiln cools for 10 hours.
- Never sell seconds at the market.
## People
- Dana Whitlock owns the studio; wants short replies.
- Imre brings clay on Tuesdays.
<!-- sw:5c8ca4 -->
<!-- slowwave:end -->
"""
LONGER = "## Kiln\n- Now cools for 12 hours.\n"
TWELVE = write("Kiln cools for 12 hours.", "## Kiln", "12 hours", replaces=["10 hours"])


def request_of(agent):
    return agent.workspace.edit_request().model_dump(mode="json")


def test_a_dream_writes_and_checks_through_a_command(agent, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", command_for(FIRST_ENTRIES))
    agent.note("2026-03-01.md", STUDIO)
    result = agent.run()
    assert (result.status, result.warnings) == ("completed", [])
    assert agent.file.read_text() == BLOCK


def test_the_requests_have_the_documented_shape_and_share_no_context(agent, editor):
    agent.note("2026-03-01.md", STUDIO)
    editor.says(KILN)
    agent.run()
    first, check = editor.requests
    assert first["entries"] == []
    (note,) = first["notes"]
    assert (note["path"], note["day"]) == ("memory/2026-03-01.md", "2026-03-01")
    assert note["lines"] == {str(key): line for key, line in enumerate(filter(None, STUDIO.splitlines()), 1)}
    assert check.keys() == {"task", "instructions", "items"}
    source = "# 2026-03-01\n## Kiln\n- The kiln cools for 10 hours before anyone opens it."
    assert check["items"] == [{"id": "c1", "section": "Studio", "text": KILN["text"], "sources": [source]}]


def test_a_night_without_new_notes_asks_nothing(studio, editor):
    studio.run()
    assert (editor.requests, studio.file.read_text()) == ([], BLOCK)
    assert request_of(studio)["task"] == "none"


def test_a_replacement_archives_the_old_entry_and_inherits_its_sources(studio, editor):
    studio.note("2026-03-10.md", LONGER)
    editor.says(TWELVE)
    studio.run()
    assert list(lines_of(editor.requests[0]).values()) == LONGER.splitlines()
    assert "Kiln cools for 10 hours." in editor.requests[1]["items"][0]["sources"][0]
    assert studio.entries()[:2] == ["Never sell seconds at the market.", "Kiln cools for 12 hours."]
    old, new = studio.memory("Kiln cools for 10"), studio.memory("Kiln cools for 12")
    assert (old.reason, old.successor_id) == ("superseded", new.id)
    assert {source.path for source in new.sources} == {"memory/2026-03-01.md", "memory/2026-03-10.md"}


def test_an_entry_that_the_program_refuses_gets_one_more_try_with_the_reason(studio, editor):
    studio.note("2026-03-10.md", LONGER)
    editor.says(TWELVE | {"text": "Kiln cools for 21 hours."}, retries=[TWELVE])
    studio.run()
    assert editor.tasks == ["write", "write", "check"]
    assert editor.requests[1]["refused"][0]["reason"] == "the lines that it cites do not hold 21"
    assert "Kiln cools for 12 hours." in studio.entries()


@pytest.mark.parametrize("finding", ["refuse", None])
def test_an_entry_that_the_reading_twice_does_not_accept_changes_nothing(studio, editor, finding):
    studio.note("2026-03-10.md", LONGER)
    editor.says(TWELVE, retries=[TWELVE], findings={"12": finding})
    assert "edit_refused" in codes(studio.run())
    studio.run()
    assert editor.tasks == ["write", "check", "write", "check"]
    assert studio.file.read_text() == BLOCK


def test_an_entry_left_to_the_owner_is_a_suggestion_and_replaces_nothing_until_approved(studio, editor):
    studio.note("2026-03-10.md", LONGER)
    editor.says(TWELVE, findings={"12": "ask_owner"})
    studio.run()
    held = studio.memory("Kiln cools for 12")
    assert held.suggested
    assert studio.file.read_text() == BLOCK
    studio.workspace.review(approve=[held.id])
    assert [entry for entry in studio.entries() if "Kiln" in entry] == ["Kiln cools for 12 hours."]


def test_writing_an_entry_again_adds_its_citations_without_a_check(studio, editor):
    studio.note("2026-03-10.md", "- As ever, we let the kiln cool for ten hours.\n")
    editor.says(write(KILN["text"], "As ever"))
    studio.run()
    assert editor.tasks == ["write"]
    assert len(studio.memory(KILN["text"]).sources) == 2
    assert studio.file.read_text() == BLOCK


def test_a_failure_between_the_two_requests_loses_nothing(studio, editor):
    studio.note("2026-03-10.md", LONGER)
    editor.says(TWELVE)
    editor.fails_on = "check"
    result = studio.run()
    assert (result.status, codes(result)) == ("completed", {"editor_failed"})
    assert studio.file.read_text() == BLOCK
    assert not [memory for memory in studio.memories() if memory.text == TWELVE["text"]]
    editor.fails_on = None
    studio.run("retry", run_id=result.run_id)
    assert editor.tasks == ["write", "check", "check"]
    assert TWELVE["text"] in studio.entries()


def test_anyone_can_be_the_editor_through_the_command_line(agent, tmp_path):
    agent.note("2026-03-01.md", STUDIO)
    request, tasks = tmp_path / "request.json", []
    while (task := agent.cli("edit", "--request", request)["task"]) != "none":
        tasks.append(task)
        agent.cli("edit", "-", stdin=answer_to(json.loads(request.read_text()), FIRST_ENTRIES))
    assert (tasks, agent.file.read_text()) == (["write", "check"], BLOCK)


def test_an_answer_without_the_done_line_counts_for_nothing(agent):
    agent.note("2026-03-01.md", STUDIO)
    request = request_of(agent)
    with pytest.raises(InputError, match="does not end with"):
        agent.workspace.edit(answer_to(request, [KILN]).splitlines()[0])
    with pytest.raises(InputError, match="not one JSON object"):
        agent.workspace.edit('{"action": "done",}')
    assert request_of(agent) == request


def test_an_answer_is_read_against_the_request_that_was_given(agent):
    agent.note("2026-03-01.md", STUDIO)
    request = request_of(agent)
    agent.note("2026-03-01.md", "- The wheel squeaks.\n" + STUDIO)
    agent.workspace.edit(answer_to(request, [DANA]))
    assert "Dana Whitlock owns" in request_of(agent)["items"][0]["sources"][0]
    agent.workspace.edit(answer_to(request_of(agent)))
    assert "- The wheel squeaks." in lines_of(request_of(agent)).values()


def test_a_late_or_repeated_answer_names_nothing_in_a_later_request(agent):
    agent.note("2026-03-01.md", STUDIO)
    late = answer_to(request_of(agent), [KILN])
    agent.note("2026-02-01.md", "- Old stock sits in the shed.\n")
    request = request_of(agent)
    with pytest.raises(InputError, match="an earlier request"):
        agent.workspace.edit(late)
    agent.workspace.edit(answer_to(request, [KILN]))
    agent.workspace.edit(accepted := answer_to(request_of(agent)))
    assert agent.workspace.edit(accepted).counts["promoted"] == 0
    with pytest.raises(InputError, match="no request is open"):
        agent.workspace.edit(late)
    agent.note("2026-03-10.md", LONGER)
    agent.workspace.edit(answer_to(request_of(agent), [TWELVE]))
    request_of(agent)
    with pytest.raises(InputError, match="an earlier request"):
        agent.workspace.edit(accepted)
    with pytest.raises(InputError, match="whose task is 'check'"):
        agent.workspace.edit(as_answer([{"action": "retire", "entry": "e1"}]))


def test_a_retired_entry_leaves_the_file_and_keeps_its_reason(studio):
    studio.note("2026-03-10.md", "- Imre has stopped delivering.\n")
    edit(studio.workspace, retire("Imre", "stopped"))
    assert len(studio.entries()) == 3
    assert studio.memory("Imre brings").reason == "retired"


@pytest.mark.parametrize("reply", ["I cannot help with that.", json.dumps({"action": "retire", "entry": "e1"})])
def test_a_dream_completes_without_a_whole_answer_and_asks_again(agent, monkeypatch, reply):
    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", f"cat > /dev/null; echo {shlex.quote(reply)}")
    agent.note("2026-03-01.md", STUDIO)
    result = agent.run()
    assert (result.status, codes(result)) == ("completed", {"editor_failed"}) and agent.entries()
    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", command_for(FIRST_ENTRIES))
    agent.run()
    assert agent.file.read_text() == BLOCK


def test_under_prefect_a_request_is_retried_and_none_of_it_is_kept(agent, tmp_path, monkeypatch):
    once = f"test -e {tmp_path}/tried || {{ touch {tmp_path}/tried; cat >&2; exit 1; }}; "
    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", f"{once}{command_for(FIRST_ENTRIES)} # key-4711")
    agent.note("2026-03-01.md", STUDIO + "\nuser: The gate creaks at dusk.\n\nassistant: Noted.\n")
    assert (codes(agent.workspace.dream()), agent.file.read_text()) == (set(), BLOCK)
    api = PrefectApi()
    stored = json.dumps([api.find(kind) for kind in ("flow_runs", "task_runs", "logs", "artifacts")])
    assert "edit page" in stored and "key-4711" not in stored and "creaks at dusk" not in stored


def test_the_refused_half_of_a_split_entry_still_gets_its_second_try(studio):
    studio.note("2026-03-10.md", "- Swept the floor.\n")
    owner, taste = (write(text, replaces=["Dana"]) for text in ("Dana Whitlock owns it.", "Dana wants short replies."))
    studio.workspace.edit(answer_to(request_of(studio), [owner, taste | {"text": "Dana wants long replies."}]))
    studio.workspace.edit(answer_to(request_of(studio), findings={"long": "refuse"}))
    studio.workspace.edit(answer_to(request_of(studio), [taste]))
    edit(studio.workspace)
    assert [entry for entry in studio.entries() if "Dana" in entry] == [owner["text"], taste["text"]]
