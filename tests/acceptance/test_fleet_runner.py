"""A fleet under `slowwave up`, and the buttons of Prefect's UI."""

from datetime import UTC, datetime, timedelta

import pytest
from operating import PrefectApi, eventually, own_home
from support import Agent, slowwave

from slowwave import Workspace


def added(folder, days_ago):
    agent, now = Agent(folder), datetime.now(UTC)
    agent.now = None
    agent.policy(f'schedule = "0 {(now.hour + 12) % 24} * * *"')
    agent.note("facts.md", "- Never deploy on Fridays.\n")
    Workspace.add(folder.name, folder, now=now - timedelta(days=days_ago))
    return agent


def statuses(agent):
    return [run.status for run in reversed(agent.workspace.runs())]


@pytest.mark.slow
def test_cancel_stops_one_dream_and_retry_mends_a_failed_one(home, tmp_path):
    with own_home(home):
        slow, faulty, sound = (added(tmp_path / name, 5 - n) for n, name in enumerate(["slow", "faulty", "sound"]))
        slowwave("deploy", "--local", "--fleet")
        api = PrefectApi()

        def dreams(state):
            return api.find(
                "flow_runs", flows={"name": {"any_": ["dream"]}}, flow_runs={"state": {"type": {"any_": [state]}}}
            )

        with slow.fault("notes", "true", then="PERFORM pg_sleep(25)"), faulty.fault("lifecycle", "NEW.promoted"):
            assert "Fleet     3 workspaces" in slowwave("up").stdout
            eventually(lambda: slow.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
            (failed,) = eventually(lambda: dreams("FAILED"))
            api.cancel(dreams("RUNNING")[0]["id"])
            eventually(lambda: dreams("CANCELLED") and not Workspace.status_fleet().fleet.waiting)
        assert [statuses(agent) for agent in (slow, faulty, sound)] == [["stopped"], ["failed"], ["completed"]]
        assert [each.name for each in Workspace.status_fleet().workspaces] == ["faulty"]

        api.retry(failed["id"])
        eventually(lambda: api.state(failed["id"]) == "Completed")
        assert [statuses(agent) for agent in (slow, faulty)] == [["stopped"], ["completed"]]
        slowwave("status", "--fleet", "--check")
