"""A person's clicks in Prefect's UI outlast `down` and `up`."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest
from operating import PrefectApi, eventually, own_home
from playwright.sync_api import sync_playwright
from support import Agent, slowwave

from slowwave import Workspace

pytestmark = pytest.mark.slow

WALNUTS = "The owner is allergic to walnuts."
WAITING = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 717171 AND NOT granted"


@pytest.fixture
def add(home, tmp_path):
    def add(name, schedule, since=None):
        agent = Agent(tmp_path / name)
        agent.now = datetime.now(UTC)
        agent.policy(f'schedule = "{schedule}"')
        agent.note("facts.md", f"- {WALNUTS}\n")
        Workspace.add(name, agent.folder, now=since)
        return agent

    with own_home(home):
        yield add


def dreams(api, workspace, state):
    filters = {"tags": {"all_": [workspace]}, "state": {"type": {"any_": [state]}}}
    return api.find("flow_runs", flow_runs=filters, flows={"name": {"any_": ["dream"]}}, sort="EXPECTED_START_TIME_ASC")


def test_what_was_switched_off_or_cancelled_stays_so(add):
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
        paused.sql("UPDATE workspaces SET created_at = created_at - interval '3 days' WHERE id = %(workspace)s")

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
    assert "switched off in Prefect" in slowwave("status", "--all", "--check").stdout
