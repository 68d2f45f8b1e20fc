"""A stand-in for the editor's channel, and a studio whose first note it has edited."""

import pytest
from editing import FIRST_ENTRIES, STUDIO, StandIn


@pytest.fixture
def editor(environment, monkeypatch):
    stand_in = StandIn()
    monkeypatch.setattr("slowwave.hosts.editors.configured_channel", lambda settings: stand_in)
    return stand_in


@pytest.fixture
def studio(agent, editor):
    agent.note("2026-03-01.md", STUDIO)
    editor.says(*FIRST_ENTRIES)
    agent.run()
    editor.says()
    editor.requests.clear()
    agent.wait(days=1)
    return agent
