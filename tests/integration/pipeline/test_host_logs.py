"""Reading a host's conversations from its logs."""

from datetime import timedelta

import pytest
from support import START, codes
from talking import ListedLogs, passages

from slowwave.chain import ChainRun
from slowwave.hosts.host import Host
from slowwave.links import DREAM
from slowwave.model.turn import Speaker, Turn
from slowwave.scheduling.quiet import dry_quiet_dream, whole_dream


@pytest.fixture
def host(monkeypatch):
    reader = ListedLogs()
    monkeypatch.setattr(Host, "turn_readers", lambda self: [reader])
    return reader


def turns(conversation, *numbers, age=0):
    at = START - timedelta(days=age)
    return [Turn(conversation, f"m{n}", Speaker.USER, at, f"Shelf {n}?", is_owner=True) for n in numbers]


def is_quiet(agent):
    with agent.open() as dream:
        return dry_quiet_dream(dream) is not None


def test_the_next_night_reads_only_what_is_new(agent, host):
    host.logs = {"a": turns("a", 1, 2, 3), "b": turns("b", 4)}
    assert agent.run(dry_run=True).counts["passages_stored"] == 4
    host.turns_read = 0
    with agent.open(changes=True, for_run=True) as dream:
        assert whole_dream(ChainRun(dream, DREAM)).counts["passages_stored"] == 4
    assert is_quiet(agent)
    host.logs["a"] += turns("a", 5)
    assert not is_quiet(agent)
    assert (agent.run().counts["passages_stored"], host.turns_read, len(passages(agent))) == (1, 5, 5)


def test_messages_that_a_resumed_conversation_copies_count_once_and_stay_forgotten(agent, host):
    host.logs = {"a": turns("a", 1, 2)}
    agent.run()
    host.logs["b"] = turns("b", 1, 2, 3)
    assert agent.run().counts["passages_stored"] == 1
    agent.workspace.forget_conversation("a")
    host.logs |= {"a": turns("a", 1, 2, 4), "c": turns("c", 1, 5)}
    agent.run()
    assert passages(agent) == ["Shelf 3?", "Shelf 5?"]


def test_the_policy_turns_reading_off_and_says_how_far_back_it_goes(agent, host):
    host.logs = {"a": turns("a", 1, age=40) + turns("a", 2)}
    agent.policy("[conversations]\nread = false")
    agent.run()
    assert host.turns_read == 0
    agent.policy()
    agent.run()
    assert passages(agent) == ["Shelf 2?"]
    agent.policy("[conversations]\ndays_back = 60")
    agent.run()
    assert sorted(passages(agent)) == ["Shelf 1?", "Shelf 2?"]


def test_a_run_stops_at_its_limit_and_the_next_goes_on(agent, host):
    host.logs = {"a": turns("a", *range(5))}
    agent.policy("[conversations]\nmax_per_run = 3")
    first, second = agent.run(), agent.run()
    assert (first.counts["passages_stored"], first.counts["embedded"], second.counts["passages_stored"]) == (4, 4, 1)
    assert "conversation_backlog" in codes(first) - codes(second)


def test_a_failed_page_loses_nothing_and_holds_up_no_other_log(agent, host):
    agent.run()
    host.logs, host.unreadable = {"a": turns("a", 1), "b": turns("b", 2, 3, 4, 5, 6)}, {"a"}
    with agent.fault("turns", "NEW.number = 4"):
        assert [page.ids for page in agent.run().failed_pages] == [["listed a"], ["listed b"]]
    assert passages(agent) == ["Shelf 2?", "Shelf 3?"]
    host.unreadable.clear()
    assert agent.run().status == "completed" and len(passages(agent)) == 6
