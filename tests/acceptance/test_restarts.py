"""A person's clicks in Prefect's UI outlast `down` and `up`, and a dream that `down` cut short is made up for."""

import shutil
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from operating import PrefectApi, as_own_servers, eventually, held_in_a_page, own_home
from playwright.sync_api import sync_playwright
from support import Agent, codes, slowwave

from slowwave import Workspace
from slowwave.services import processes
from slowwave.services.daemon import Daemon

WALNUTS = "The owner is allergic to walnuts."
MISS_THREE_NIGHTS = "UPDATE workspaces SET created_at = created_at - interval '3 days' WHERE id = %(workspace)s"
WAITING = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 717171 AND NOT granted"


@pytest.fixture
def site(home):
    with own_home(home):
        yield


@pytest.fixture
def add(tmp_path):
    def add(name, schedule, since=None):
        agent = Agent(tmp_path / name)
        agent.now = datetime.now(UTC)
        agent.policy(f'schedule = "{schedule}"')
        agent.note("facts.md", f"- {WALNUTS}\n")
        Workspace.add(name, agent.folder, now=since)
        return agent

    return add


def dreams(api, workspace, state):
    filters = {"tags": {"all_": [workspace]}, "state": {"type": {"any_": [state]}}}
    return api.find("flow_runs", flow_runs=filters, flows={"name": {"any_": ["dream"]}}, sort="EXPECTED_START_TIME_ASC")


@pytest.mark.slow
def test_what_was_switched_off_or_cancelled_stays_so(site, add):
    hour = (datetime.now(UTC).hour + 12) % 24
    paused = add("paused", f"0 {hour} * * *")
    slowwave("up")
    api = PrefectApi()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(60_000)
        page.goto(api.url.removesuffix("/api"))
        page.locator("input[type=password]").fill(api.login)
        page.keyboard.press("Enter")
        page.wait_for_url("**/dashboard*")
        ui = page.url.partition("/dashboard")[0]

        def cancel(flow_run):
            page.goto(f"{ui}/runs/flow-run/{flow_run['id']}")
            page.get_by_role("button", name="Open menu").click()
            page.get_by_role("menuitem", name="Cancel").click()
            page.get_by_role("alertdialog").get_by_role("button", name="Cancel Flow Run").click()
            eventually(lambda: api.state(flow_run["id"]) in ("Cancelling", "Cancelled"))

        page.goto(f"{ui}/deployments/deployment/{api.deployment('paused-nightly')['id']}")
        page.get_by_role("switch").last.click()
        eventually(lambda: paused.workspace.status().workspaces[0].switched_off)
        paused.sql(MISS_THREE_NIGHTS)

        with paused.open(for_run=True) as gate:
            gate.store.execute("SELECT pg_advisory_lock(717171)")
            gate.store.execute(
                "CREATE FUNCTION held() RETURNS trigger LANGUAGE plpgsql AS "
                "'BEGIN PERFORM pg_advisory_xact_lock(717171); RETURN NEW; END'"
            )
            gate.store.execute("CREATE TRIGGER held BEFORE INSERT ON memories FOR EACH ROW EXECUTE FUNCTION held()")
            late = add("late", f"0 {hour} * * *", since=datetime.now(UTC) - timedelta(days=3))
            eventually(lambda: gate.store.rows(WAITING))
            (running,), (tonight, *_) = (
                dreams(api, "late", "RUNNING"),
                eventually(lambda: dreams(api, "late", "SCHEDULED")),
            )
            cancel(tonight)
            cancel(running)
    eventually(lambda: api.state(running["id"]) == "Cancelled")

    slowwave("down")
    slowwave("up")

    # The runner takes runs in order of time, so it would have taken a catch-up before this one.
    api = PrefectApi()
    marker = api.start("sweep/manual", parameters={"workspace": "paused", "dry_run": True})
    eventually(lambda: api.state(marker) == "Completed")
    assert ([run.status for run in late.workspace.runs()], paused.workspace.runs()) == (["stopped"], [])
    assert (late.file.exists(), paused.file.exists()) == (False, False)
    upcoming = eventually(lambda: dreams(api, "late", "SCHEDULED"))
    assert upcoming[0]["expected_start_time"] > tonight["expected_start_time"]
    assert "switched off" in slowwave("status", "--all", "--check").stdout


def test_the_same_requests_outlast_a_restart_of_the_runner_alone(environment, add, tmp_path):
    schedule = f"0 {(datetime.now(UTC).hour + 12) % 24} * * *"
    paused, cancelled = (f"{name}-{uuid.uuid4().hex[:8]}" for name in ("paused", "cancelled"))

    def upcoming():
        api.call("POST", f"/deployments/{api.deployment(f'{cancelled}-nightly')['id']}/schedule", {})
        return dreams(api, cancelled, "SCHEDULED")

    with as_own_servers(tmp_path / "home") as api:
        agent, _ = add(paused, schedule), add(cancelled, schedule)
        Workspace.up()
        api.switch(f"{paused}-nightly", on=False)
        assert agent.workspace.status().workspaces[0].switched_off
        tonight, tomorrow, *_ = upcoming()
        api.cancel(tonight["id"])

        Workspace.down()
        agent.sql(MISS_THREE_NIGHTS)
        status = Workspace.up()

        assert status.runner_running
        assert {each.name: each.switched_off for each in status.workspaces} == {paused: True, cancelled: False}
        assert api.tagged("flow_runs", paused) == []
        assert upcoming()[0]["expected_start_time"] == tomorrow["expected_start_time"]


@pytest.mark.parametrize(
    ("fleet", "end", "first"),
    [
        (False, "down", "stopped"),
        (True, "down", "stopped"),
        pytest.param(False, "power cut", "interrupted", marks=pytest.mark.slow),
        pytest.param(True, "power cut", "interrupted", marks=pytest.mark.slow),
    ],
)
def test_a_scheduled_dream_that_was_cut_short_is_made_up_for(environment, add, tmp_path, fleet, end, first):
    now, name, runner = datetime.now(UTC), f"cut-{uuid.uuid4().hex[:8]}", Daemon(tmp_path / "home", "runner")
    with as_own_servers(tmp_path / "home") as api:
        agent = add(name, f"0 {(now.hour + 12) % 24} * * *", since=now - timedelta(days=1))
        agent.now = None
        Workspace.deploy(None, fleet=fleet)
        with ThreadPoolExecutor() as pool, held_in_a_page(agent) as arrival:
            Workspace.up()
            arrival()
            (cut,) = dreams(api, name, "RUNNING")
            if end == "down":
                pool.submit(slowwave, "down")
                eventually(lambda: "SIGTERM received" in runner.log_file.read_text())
                time.sleep(2)  # Nothing shows that the runner has passed the signal on.
            else:
                processes.send([runner.process(), *runner.process().children(recursive=True)], signal.SIGKILL)

        eventually(lambda: [run.status for run in agent.workspace.runs()] == [first])
        assert end != "down" or api.state(cut["id"]) == "Stopped"
        assert codes(agent.workspace.status()) >= {"runner_down", "dream_overdue"}

        Workspace.up()

        eventually(lambda: dreams(api, name, "COMPLETED") and agent.workspace.runs()[0].status == "completed")
        assert [run.status for run in agent.workspace.runs()] == ["completed", first]
        assert codes(agent.workspace.status()) == set()
