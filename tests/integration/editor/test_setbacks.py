"""Requests that the editor cannot answer."""

import json

import pytest
from editing import as_answer, lines_of, write
from support import codes

from slowwave.editor.channels import Reply
from slowwave.editor.channels.faults import RequestError

THINGS = [f"Shelf {number} holds jugs." for number in range(1, 12)]
BLOCKED = "Shelf 7 holds"


class Picky:
    """An editor that writes an entry for each line, and fails on the requests that `fails` picks."""

    name = "picky"

    def __init__(self):
        self.fails, self.transient, self.requests = lambda request: False, False, []

    def ask(self, text, should_stop):
        self.requests.append(request := json.loads(text))
        if self.fails(request):
            raise RequestError("It declined.", self.transient)
        writes = [write(line[2:], key) for key, line in lines_of(request).items()]
        return Reply(as_answer([*writes, *({"action": "accept", "id": it["id"]} for it in request.get("items", ()))]))


@pytest.fixture
def picky(agent, monkeypatch):
    editor = Picky()
    monkeypatch.setattr("slowwave.hosts.editors.configured_channel", lambda settings: editor)
    monkeypatch.setattr("slowwave.store.runs.retries.DELAYS", [0] * 3)
    agent.note("2026-03-01.md", "".join(f"- {thing}\n" for thing in THINGS[:3]))
    agent.note("2026-03-02.md", "".join(f"- {thing}\n" for thing in THINGS[3:]))
    return editor


def written(agent):
    return {memory.text for memory in agent.memories() if memory.section}


def night(agent):
    agent.wait(days=1)
    return agent.run()


@pytest.mark.parametrize(("task", "transient"), [("write", False), ("write", True), ("check", False)])
def test_only_the_blocked_line_is_set_aside_until_there_is_another_editor(agent, picky, task, transient):
    picky.transient = transient
    picky.fails = lambda request: request["task"] == task and BLOCKED in json.dumps(request)
    warnings = [warning for warning in agent.run().warnings if warning.code != "edit_refused"]
    assert {warning.code for warning in warnings} == {"editor_set_aside"}
    assert "memory/2026-03-02.md:4," in warnings[0].message
    assert written(agent) == {thing for thing in THINGS if BLOCKED not in thing}
    picky.requests.clear()
    assert (codes(night(agent)), picky.requests) == (set(), [])
    picky.name, picky.fails = "another", lambda request: False
    night(agent)
    assert written(agent) == set(THINGS)


def test_answers_that_are_cut_off_lose_nothing(agent, picky):
    picky.fails = lambda request: len(request.get("items", ())) > 2 or len(request.get("notes", ())) > 1
    assert codes(agent.run()) == set()
    assert written(agent) == set(THINGS)


def test_an_editor_that_answers_nothing_has_no_page_halved(agent, picky):
    picky.fails = lambda request: True
    assert (codes(agent.run()), len(picky.requests)) == ({"editor_failed"}, 2)
    picky.fails = lambda request: False
    night(agent)
    assert [len(lines_of(request)) for request in picky.requests[2:]] == [len(THINGS), 0]


def test_a_night_on_which_every_line_fails_loses_nothing(agent, picky):
    picky.fails = lambda request: bool(lines_of(request))
    assert "editor_failed" in codes(agent.run())
    picky.fails = lambda request: False
    night(agent)
    assert written(agent) == set(THINGS)


def test_halving_goes_on_over_nights_within_the_days_tokens(agent, picky, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EDITOR_MAX_TOKENS", "6000")
    picky.fails = lambda request: BLOCKED in json.dumps(request)
    results = [night(agent) for _ in range(8)]
    assert "editor_backlog" in codes(results[0]) and not codes(results[-1])
    assert len(written(agent)) == len(THINGS) - 1
