"""What earlier releases registered in Prefect must still run. Never make a release's file again to get this to pass."""

import json
from datetime import UTC, datetime

import pytest
from operating import as_own_servers
from support import RELEASES

from slowwave import Workspace

GATE = "Always lock the side gate."
NIGHTLY = "dream/kept-nightly"


@pytest.fixture(params=sorted(RELEASES.glob("*/deployments.json")), ids=lambda path: path.parent.name)
def release(request):
    """A release's deployments, by who runs them and then by FLOW/NAME."""
    return json.loads(request.param.read_bytes())


@pytest.fixture
def api(agent, tmp_path):
    """Prefect's API, beside a store that has the workspace that the deployments name."""
    agent.policy('schedule = "30 4 29 2 *"', timezone="Europe/Madrid")
    agent.note("facts.md", f"- {GATE}\n")
    with as_own_servers(tmp_path / "home") as api:
        Workspace.add("kept", agent.folder, now=datetime(2024, 1, 1, tzinfo=UTC))  # It has missed a 29 February.
        yield api


def register(api, full_name, stored):
    if (pool := stored["work_pool_name"]) and not api.find("work_pools", work_pools={"name": {"any_": [pool]}}):
        api.call("POST", "/work_pools/", {"name": pool, "type": "process"})
    flow = api.call("POST", "/flows/", {"name": full_name.partition("/")[0]})
    return api.call("POST", "/deployments/", stored | {"flow_id": flow["id"]})


def carry_out(api, full_name, **body):
    return api.carry_out(api.start(full_name, **body))


@pytest.mark.parametrize("owner", ["runner", "work pool"])
def test_a_kept_nightly_dream_runs_and_then_is_taken_over_with_its_schedule(agent, api, release, owner):
    kept = register(api, NIGHTLY, release[owner][NIGHTLY])

    assert carry_out(api, NIGHTLY) == "Completed"
    assert agent.entries() == [GATE]

    assert Workspace.deploy(kept["work_pool_name"]).warnings == []
    now = api.deployment("kept-nightly")
    assert [now[field] for field in ("id", "entrypoint", "parameters", "schedules", "paused")] == [
        kept[field] for field in ("id", "entrypoint", "parameters", "schedules", "paused")
    ]


def test_each_kept_form_runs_with_all_of_its_fields(agent, api, release):
    with agent.fault("memories", "true"):
        failed = agent.run()
    given = {"workspace": "kept", "now": agent.now.isoformat(), "run_id": failed.run_id}

    for full_name, stored in release["runner"].items():
        register(api, full_name, stored)
        fields = stored["parameter_openapi_schema"]["properties"]
        form = {name: given[name] if name in given else field["default"] for name, field in fields.items()}
        assert carry_out(api, full_name, parameters=form) == "Completed", full_name

    ran = [run.verb for run in agent.workspace.runs() if run.id != failed.run_id and run.status == "completed"]
    assert sorted(ran) == ["dream", "dream", "promote", "repair", "retry", "sweep"]
    assert agent.entries() == [GATE]


def test_a_kept_fleet_dreams_and_keeps_its_deployments(agent, api):
    stored = json.loads((RELEASES / "b9b91d3" / "deployments.json").read_bytes())["fleet"]
    Workspace.deploy(None, fleet=True)
    api.call("DELETE", f"/deployments/{api.call('GET', '/deployments/name/dream/fleet')['id']}")  # It had none.
    kept = {full_name: register(api, full_name, deployment)["id"] for full_name, deployment in stored.items()}

    for full_name in ("roll-call/fleet", "batch/fleet"):
        fields = stored[full_name]["parameter_openapi_schema"]["properties"]
        form = {name: field["default"] for name, field in fields.items()}
        assert carry_out(api, full_name, parameters=form) == "Completed", full_name
    assert agent.entries() == [GATE]

    assert Workspace.deploy(None).warnings == []
    assert {full_name: api.call("GET", f"/deployments/name/{full_name}")["id"] for full_name in kept} == kept
