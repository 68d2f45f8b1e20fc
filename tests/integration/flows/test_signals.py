"""A SIGTERM stops the dream after its page, and then reaches the program that called it."""

import signal

import psutil
import pytest

from slowwave.home import Home, write_state
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.services import processes
from slowwave.services.usage import Usage


@pytest.fixture
def heard(agent, monkeypatch):
    """The statuses of the runs at each call of the program's own handler. The signal comes while notes are read."""
    heard, ingest = [], Ingest._ingest
    monkeypatch.setattr(Ingest, "_ingest", lambda *given: signal.raise_signal(signal.SIGTERM) or ingest(*given))
    agent.note("2026-03-01.md", "- Backups run every night at 02:00.\n")
    earlier = signal.signal(signal.SIGTERM, lambda *_: heard.append([run.status for run in agent.workspace.runs()]))
    yield heard
    signal.signal(signal.SIGTERM, earlier)


def test_the_calling_program_gets_the_signal_once_the_dream_has_stopped(agent, heard):
    agent.workspace.dream()
    assert heard == [["stopped"]]
    assert len(agent.memories()) == 1


def test_stopping_the_servers_ends_the_dream_but_not_the_calling_program(agent, heard, home):
    stopper = Usage(Home(home)).stopper
    agent.memories()
    write_state(stopper, processes.identify(psutil.Process()))
    try:
        assert agent.workspace.dream().status == "stopped"
    finally:
        stopper.unlink()
    assert heard == []
