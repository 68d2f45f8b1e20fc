"""What a person switches off or cancels in Prefect stays so. A restart is a new DeploymentSync, as in a new runner."""

import uuid
from datetime import UTC, datetime, timedelta

import pytest
from operating import PrefectApi, eventually
from support import codes

from slowwave import Workspace
from slowwave.deployments.connection import prefect_connection
from slowwave.owner.health.schedule import WorkPool
from slowwave.store.access import open_database


class Site:
    """A workspace that has missed two nights, and whose catch-up dream is waiting."""

    def __init__(self, agent):
        self.agent, self.api, self.name = agent, PrefectApi(), f"night-{uuid.uuid4().hex[:8]}"
        self.nightly = f"{self.name}-nightly"
        agent.now = datetime.now(UTC)
        self.hour = (agent.now.hour + 12) % 24
        agent.policy(f'schedule = "0 {self.hour} * * *"')
        Workspace.add(self.name, agent.folder, now=agent.now - timedelta(days=2))
        self.restart()

    def restart(self, pool=None):
        with prefect_connection(), open_database() as connection:
            from prefect import get_client

            from slowwave.deployments.sync import DeploymentSync

            with get_client(sync_client=True) as client:
                DeploymentSync(client).synchronise(connection, pool)

    @property
    def deployment(self):
        return self.api.deployment(self.nightly)

    def waiting(self, tag):
        filters = {"tags": {"all_": [self.name, tag]}, "state": {"type": {"any_": ["SCHEDULED"]}}}
        return self.api.find("flow_runs", flow_runs=filters, sort="EXPECTED_START_TIME_ASC")

    def upcoming(self):
        self.api.call("POST", f"/deployments/{self.deployment['id']}/schedule", {})
        return self.waiting("auto-scheduled")

    def status(self):
        return Workspace(self.name).status().workspaces[0]


@pytest.fixture
def site(agent):
    made = Site(agent)
    yield made
    made.api.call("DELETE", f"/deployments/{made.deployment['id']}")
    agent.workspace.remove()


@pytest.mark.parametrize("switch", ["of the schedule", "of the deployment"])
def test_a_schedule_that_is_switched_off_stays_off_and_owes_no_dream(site, switch):
    def turn(on):
        if switch == "of the schedule":
            site.api.switch(site.nightly, on=on)
        else:
            site.api.call("PATCH", f"/deployments/{site.deployment['id']}", {"paused": not on})

    assert codes(site.status()) == {"dream_overdue"}
    (late,) = site.waiting("catch-up")
    turn(on=False)
    assert site.api.carry_out(late["id"]) == "Skipped"

    for enabled in ("false", "true"):
        site.agent.policy(f'enabled = {enabled}\nschedule = "30 {site.hour} * * *"')
        site.restart()

    (schedule,) = site.deployment["schedules"]
    assert schedule["schedule"]["cron"] == f"30 {site.hour} * * *"
    assert site.deployment["paused"] or not schedule["active"]
    status = site.status()
    assert (status.switched_off, status.next_run, status.warnings, site.waiting("catch-up")) == (True, None, [], [])
    assert site.agent.workspace.runs() == []

    turn(on=True)
    site.restart()
    status = site.status()
    assert (status.next_run.hour, status.warnings, site.waiting("catch-up")) == (site.hour, [], [])


def test_cancelled_dreams_stay_cancelled_also_on_a_work_pool(site):
    (late,), (tonight, tomorrow, *_) = site.waiting("catch-up"), site.upcoming()
    for flow_run in (late, tonight):
        site.api.cancel(flow_run["id"])

    site.restart()

    assert site.waiting("catch-up") == []
    assert site.upcoming()[0]["expected_start_time"] == tomorrow["expected_start_time"]
    status = site.status()
    assert (status.next_run, status.warnings) == (datetime.fromisoformat(tomorrow["expected_start_time"]), [])

    site.api.call("POST", "/work_pools/", {"name": site.name, "type": "process"})
    site.restart(WorkPool(name=site.name))
    twin = site.upcoming()[0]
    assert twin["expected_start_time"] == tonight["expected_start_time"]
    assert (site.api.carry_out(twin["id"]), site.waiting("catch-up")) == ("Skipped", [])

    site.api.switch(site.nightly, on=False)
    site.restart()
    assert (site.deployment["work_pool_name"], site.status().switched_off) == (None, True)


def test_the_policy_owns_the_times_and_its_own_pause(site):
    deployment = site.deployment
    address = f"/deployments/{deployment['id']}/schedules/{deployment['schedules'][0]['id']}"
    site.api.call("PATCH", address, {"schedule": {"cron": "0 0 3 * * *"}})
    site.agent.policy('enabled = false\nschedule = "0 3 */2 * 1"')
    site.restart()
    (schedule,) = site.deployment["schedules"]
    assert (site.deployment["paused"], schedule["schedule"]["cron"]) == (True, "0 3 */2 * 1")

    site.agent.policy('schedule = "0 3 */2 * 1"')
    site.restart()
    assert not site.deployment["paused"]
    first = eventually(site.upcoming)[0]
    assert datetime.fromisoformat(first["expected_start_time"]) == site.status().next_run


def test_another_databases_deployments_are_left_alone_and_a_clash_of_names_is_reported(site, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_PREFECT_API_URL", site.api.url)  # As the user's own server, which others may share.
    monkeypatch.setenv("PREFECT_API_AUTH_STRING", site.api.login)
    theirs = {key: site.deployment[key] for key in ("flow_id", "entrypoint")}
    theirs["tags"] = ["slowwave", "slowwave:database:another"]
    unknown = site.api.call("POST", "/deployments/", theirs | {"name": f"other-{site.nightly}"})
    site.api.call("PATCH", f"/deployments/{site.deployment['id']}", {"tags": theirs["tags"]})

    site.restart()

    assert site.api.deployment(unknown["name"])["id"] == unknown["id"]
    assert site.deployment["tags"] == theirs["tags"]
    assert "schedule_taken" in codes(site.status())

    for deployment in (unknown, site.deployment):
        site.api.call("DELETE", f"/deployments/{deployment['id']}")
    site.restart()
    assert "schedule_taken" not in codes(site.status())
    assert site.deployment["schedules"]


def test_a_schedule_that_a_person_adds_keeps_its_parameters_when_the_runner_wakes(site):
    url = f"/deployments/{site.api.call('GET', '/deployments/name/sweep/manual')['id']}"
    site.api.call("PATCH", url, {"parameters": {"workspace": site.name}})
    site.api.call("POST", f"{url}/schedules", [{"schedule": {"cron": "0 0 29 2 *"}}])
    try:
        site.restart()
        found = site.api.call("GET", url)
        assert (found["parameters"], len(found["schedules"])) == ({"workspace": site.name}, 1)
    finally:
        site.api.call("DELETE", url)
