"""The fleet's deployments and flows, with this process for a worker."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from operating import as_own_servers, eventually, held_in_a_page
from support import Agent, codes

from slowwave import Workspace
from slowwave.links import DREAM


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


def switch_off(api):
    roll_call = deployment(api, "roll-call")
    api.call("PATCH", f"/deployments/{roll_call['id']}/schedules/{roll_call['schedules'][0]['id']}", {"active": False})


def night(api):
    """Run a roll call and then a batch, and return the state that the batch ends in."""
    assert api.carry_out(api.start("roll-call/fleet")) == "Completed"
    return api.carry_out(api.start("batch/fleet"))


def dreams(api, agent):
    return api.find("flow_runs", flow_runs={"tags": {"all_": [agent.folder.name]}}, flows={"name": {"any_": ["dream"]}})


def test_a_fleet_takes_the_place_of_the_nightly_deployments_and_keeps_their_pauses(api, tmp_path):
    agent = added(tmp_path / "resting")
    Workspace.deploy(None)
    with agent.open() as dream:
        dream.store.save("deployed", None)  # as an earlier release left it
    agent.workspace.pause()
    assert not api.deployment("resting-nightly")["schedules"][0]["active"]

    assert {"roll-call/fleet", "batch/fleet", "dream/fleet"} < set(Workspace.deploy(None, fleet=True).deployments)
    assert api.deployment("resting-nightly") is None
    assert "batch/fleet" in Workspace.deploy(pool := api.new_work_pool()).deployments
    assert (agent.workspace.health().work_pool, agent.workspace.health().switched_off) == (pool, True)

    Workspace.deploy(None, fleet=False)
    assert api.deployment("fleet") is None
    assert not api.deployment("resting-nightly")["schedules"][0]["active"]
    agent.workspace.resume()
    assert api.deployment("resting-nightly")["schedules"][0]["active"]


def test_a_paused_fleet_stays_paused_when_it_ends(api, tmp_path):
    agent = added(tmp_path / "was-in-fleet")
    Workspace.deploy(None, fleet=True)
    switch_off(api)

    Workspace.deploy(None, fleet=False)

    assert not api.deployment("was-in-fleet-nightly")["schedules"][0]["active"]
    assert (agent.workspace.health().switched_off, dreams(api, agent)) == (True, [])


@pytest.mark.parametrize("way", ["the Retry button", "retry/manual"])
def test_a_failed_dream_is_shown_and_mended_as_outside_a_fleet(api, tmp_path, monkeypatch, way):
    monkeypatch.setenv("SLOWWAVE_TEXT_IN_PREFECT", "true")  # as it is with the local server
    sound, faulty, other = (added(tmp_path / f"{name}-{uuid.uuid4().hex[:6]}") for name in ("sound", "faulty", "other"))
    Workspace.deploy(None, fleet=True)
    with faulty.fault("lifecycle", "NEW.promoted", then="RAISE EXCEPTION 'the disk is on fire'"):
        assert night(api) == "Completed"

    (failed,), (run,) = dreams(api, faulty), faulty.workspace.runs()
    assert (failed["state_name"], failed["deployment_id"]) == ("Failed", deployment(api, "dream")["id"])
    assert "the disk is on fire" in dict(api.reports(failed["id"]))["Failed pages"]
    for agent in (sound, other):
        (completed,) = dreams(api, agent)
        assert completed["state_name"] == "Completed"
        assert "Never deploy on Fridays." in dict(api.reports(completed["id"]))["Report"]
    tasks = partial(api.find, "task_runs", flow_runs={"id": {"any_": [completed["id"]]}})
    eventually(lambda: {task["name"].partition(":")[0] for task in tasks()} >= {link.__name__ for link in DREAM.links})
    status = Workspace.status_fleet()
    assert (run.status, status.fleet.waiting, status.fleet.failed) == ("failed", 0, 1)
    assert codes(status) == {"runner_down", "dream_overdue", "pages_failed"}

    if way == "the Retry button":
        api.retry(mending := failed["id"])
    else:
        mending = api.start("retry/manual", parameters={"workspace": faulty.folder.name, "run_id": run.id})
    assert api.carry_out(mending) == "Completed"

    assert [each["state_name"] for each in dreams(api, faulty)] == ["Completed"]
    assert "Failed pages" not in dict(api.reports(failed["id"]))
    assert {each.id: each.status for each in faulty.workspace.runs() if each.verb == "dream"} == {run.id: "completed"}
    status = Workspace.status_fleet()
    assert (status.fleet.failed, codes(status), faulty.entries()) == (0, {"runner_down"}, ["Never deploy on Fridays."])


def test_a_dream_that_cannot_begin_has_failed_everywhere_until_it_is_retried(api, tmp_path):
    agent = added(tmp_path / f"unmounted-{uuid.uuid4().hex[:6]}")
    Workspace.deploy(None, fleet=True)
    away = agent.folder.rename(tmp_path / "away")
    assert night(api) == "Completed"
    away.rename(agent.folder)

    (failed,), (run,) = dreams(api, agent), agent.workspace.runs()
    assert (failed["state_name"], run.status, Workspace.status_fleet().fleet.failed) == ("Failed", "failed", 1)
    assert "cannot be seen" in run.error and run.error == failed["state"]["message"]

    api.retry(failed["id"])
    assert api.carry_out(failed["id"]) == "Completed"
    assert [(each.id, each.status) for each in agent.workspace.runs()] == [(run.id, "completed")]
    assert Workspace.status_fleet().fleet.failed == 0
    agent.workspace.remove()
    assert dreams(api, agent) == []


@pytest.mark.parametrize(("button", "state"), [("pause", "Suspended"), ("cancel", "Cancelled")])
def test_a_button_stops_one_dream_of_a_batch_and_that_dream_can_be_continued(api, tmp_path, button, state):
    halted, sound = (added(tmp_path / f"{name}-{uuid.uuid4().hex[:6]}") for name in ("halted", "sound"))
    Workspace.deploy(None, fleet=True)
    with ThreadPoolExecutor() as pool, held_in_a_page(halted) as arrival:
        batch = pool.submit(night, api)
        arrival()
        getattr(api, button)(id := dreams(api, halted)[0]["id"])

    assert batch.result() == "Completed"
    shown = [(dreams(api, each)[0]["state_name"], each.workspace.runs()[0].status) for each in (halted, sound)]
    assert shown == [(state, "stopped"), ("Completed", "completed")]
    status = Workspace.status_fleet()
    assert (status.fleet.waiting, "dream_overdue" in codes(status)) == (0, button == "pause")

    api.call("POST", f"/flow_runs/{id}/resume", {}) if button == "pause" else api.retry(id)
    assert api.carry_out(id) == "Completed"
    assert [run.status for run in halted.workspace.runs()] == ["completed"]
    assert [description for description, _ in api.reports(id)] == ["Ranking", "Report"]


def test_a_fleet_that_is_switched_off_does_nothing_and_owes_nothing(api, tmp_path):
    agent = added(tmp_path / "switched-off")
    Workspace.deploy(None, fleet=True)
    switch_off(api)
    assert [api.carry_out(api.start(f"{flow}/fleet")) for flow in ("roll-call", "batch")] == ["Skipped"] * 2
    assert (codes(agent.workspace.status()), agent.workspace.runs()) == (set(), [])


@pytest.mark.parametrize(
    ("form", "parameters", "message"),
    [
        ("dream", {"workspace": ""}, "Set the parameter 'workspace'"),
        ("dream", {"workspace": ".", "dry_run": True}, "Set the parameter 'workspace'"),
        ("promote", {"workspace": "./tmp"}, "Set the parameter 'workspace'"),
        ("sweep", {"workspace": "formal", "page_size": 0}, "page size of 1 or more"),
        ("dream", {"workspace": "formal", "now": "9999-01-01T00:00:00Z"}, "between 1970 and 3000"),
        ("retry", {"workspace": "formal", "run_id": ""}, "has no run"),
    ],
)
def test_a_form_gets_the_checks_of_the_command_line(api, tmp_path, form, parameters, message):
    agent = added(tmp_path / "formal")
    Workspace.deploy(None, fleet=True)

    assert api.carry_out(id := api.start(f"{form}/manual", parameters=parameters)) == "Failed"

    assert message in api.call("GET", f"/flow_runs/{id}")["state"]["message"]
    assert ([each.name for each in Workspace.all()], agent.memories()) == (["formal"], [])
