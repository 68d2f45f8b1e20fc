"""The fleet's deployments and flows, with this process for a worker."""

from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from operating import as_own_servers, eventually
from support import Agent, codes

from slowwave import Workspace
from slowwave.deployments.connection import prefect_connection
from slowwave.errors import SlowwaveError
from slowwave.scheduling import queue


@pytest.fixture
def api(environment, tmp_path):
    with as_own_servers(tmp_path / "home") as api:
        yield api


def added(folder):
    agent, now = Agent(folder), datetime.now(UTC)
    agent.now = None
    agent.policy(f'schedule = "0 {(now.hour + 12) % 24} * * *"')
    agent.note("facts.md", "- Never deploy on Fridays.\n")
    Workspace.add(folder.name, folder, now=now - timedelta(days=3))
    return agent


def deployment(api, flow):
    return api.call("GET", f"/deployments/name/{flow}/fleet")


def test_a_fleet_takes_the_place_of_the_nightly_deployments_and_keeps_their_pauses(api, tmp_path):
    agent = added(tmp_path / "resting")
    Workspace.deploy(None)
    with agent.open() as dream:
        dream.store.save("deployed", None)  # as an earlier release left it
    agent.workspace.pause()
    assert not api.deployment("resting-nightly")["schedules"][0]["active"]

    assert {"roll-call/fleet", "batch/fleet"} < set(Workspace.deploy(None, fleet=True).deployments)
    assert api.deployment("resting-nightly") is None
    assert "batch/fleet" in Workspace.deploy(pool := api.new_work_pool()).deployments
    assert (agent.workspace.health().work_pool, agent.workspace.health().switched_off) == (pool, True)

    Workspace.deploy(None, fleet=False)
    assert api.deployment("fleet") is None
    assert not api.deployment("resting-nightly")["schedules"][0]["active"]
    agent.workspace.resume()
    assert api.deployment("resting-nightly")["schedules"][0]["active"]


def test_a_night_shows_each_dream_as_a_task_and_a_failure_fails_only_its_batch(api, tmp_path):
    sound, faulty = added(tmp_path / "sound-in-fleet"), added(tmp_path / "faulty-in-fleet")
    Workspace.deploy(None, fleet=True)
    with prefect_connection():
        from slowwave.flows.fleet import batch, roll_call
        from slowwave.scheduling.prefect.privacy import WITHHELD

        assert roll_call() == {"workspaces": 2, "quiet": 0, "queued": 2, "batches": 2}
        assert roll_call() == {"workspaces": 2, "quiet": 0, "queued": 0, "batches": 0}
        with faulty.fault("lifecycle", "NEW.promoted"), pytest.raises(SlowwaveError, match=" 1 failed;"):
            batch()

        def task_of(agent):
            found = api.find("task_runs", task_runs={"name": {"like_": f"dream {agent.folder.name} "}})
            return next((task["state"] for task in found if task["end_time"]), None)

        assert eventually(lambda: task_of(sound))["name"] == "Completed"
        assert "slowwave retry" in eventually(lambda: task_of(faulty))["message"]
        assert eventually(lambda: "slowwave.dream.completed" in api.events(sound.folder.name))
        assert sound.entries() == ["Never deploy on Fridays."]
        sound.workspace.remove()
        assert task_of(sound) is None

        status = Workspace.status_fleet()
        assert (status.fleet.workspaces, status.fleet.waiting, status.fleet.failed) == (1, 0, 1)
        assert codes(status) == {"runner_down", "dream_overdue", "pages_failed"}
        with faulty.open() as dream:
            queue.add(dream.store.connection, {dream.store.workspace_id: datetime.now(UTC)})
        with faulty.fault("runs", "NEW.status = 'completed'"), pytest.raises(SlowwaveError, match=" 1 failed;"):
            batch()
        tasks = partial(api.find, "task_runs", task_runs={"name": {"like_": f"dream {faulty.folder.name} "}})
        assert eventually(lambda: any(WITHHELD in (task["state"]["message"] or "") for task in tasks()))

        switch = deployment(api, "roll-call")
        api.call("PATCH", f"/deployments/{switch['id']}/schedules/{switch['schedules'][0]['id']}", {"active": False})
        assert "dream_overdue" not in codes(faulty.workspace.status())
        assert roll_call(return_state=True).name == batch(return_state=True).name == "Skipped"
