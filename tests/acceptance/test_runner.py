"""One `slowwave up`, from start to `down`. The tests share it, and run in order."""

import json
import shutil
import signal
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import httpx
import psutil
import pytest
from operating import NEVER_SOON, PrefectApi, eventually, own_home
from playwright.sync_api import expect, sync_playwright
from support import COMMAND, Agent, codes, slowwave

from slowwave import Workspace
from slowwave.services.daemon import Daemon

HIDDEN_SIDEWAYS = """[...document.querySelectorAll('li code, td')]
    .filter(cell => cell.getBoundingClientRect().right > cell.closest('.prose').getBoundingClientRect().right + 1)
    .map(cell => cell.textContent)"""
SLEEPERS = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


@pytest.fixture(scope="module")
def site(home):
    with own_home(home) as folder:
        (folder / "settings.toml").write_text("concurrency = 1\n")
        yield folder


@pytest.fixture(scope="module")
def add(site, tmp_path_factory):
    def add(name, policy=NEVER_SOON, since=None):
        agent = Agent(tmp_path_factory.mktemp(name))
        agent.now = datetime.now(UTC)
        agent.policy(policy)
        agent.note("facts.md", "- Backups run at 02:00 every night.\n")
        Workspace.add(name, agent.folder, now=since)
        return agent

    return add


@pytest.fixture(scope="module")
def up(add):
    agents = {
        "minutely": add("minutely", 'schedule = "* * * * *"'),
        "guest": add("guest", 'enabled = false\nschedule = "* * * * *"'),
    }
    return json.loads(slowwave("up", "--json").stdout), agents


@pytest.fixture
def api(up):
    return PrefectApi()


def with_expired_memories(agent, count):
    agent.wait(days=-3)
    texts = (f"Locker {number} is reserved for the night shift." for number in range(count))
    ids = agent.create(*texts, expires=agent.now.date().isoformat())
    agent.wait(days=3)
    return sorted(ids)


def statuses(agent):
    return [run.status for run in agent.workspace.runs()]


def test_up_leads_to_a_dream_with_no_further_command(up, api):
    status, agents = up
    assert status["runner_running"]
    assert status["warnings"] == []
    assert api.login.partition(":")[2] not in json.dumps(status)

    eventually(lambda: "completed" in statuses(agents["minutely"]))

    assert agents["minutely"].entries() == ["Backups run at 02:00 every night."]


def test_the_runner_shares_no_temporary_folder_with_other_users(up, site):
    assert len(list((site / "services" / "runner_storage").iterdir())) == 1


def test_a_disabled_workspace_is_not_read(up, api):
    guest = up[1]["guest"]
    assert api.deployment("guest-nightly")["paused"]
    assert (guest.memories(), statuses(guest), guest.file.exists()) == ([], [], False)


def test_the_api_refuses_a_caller_with_no_password(api):
    assert httpx.post(f"{api.url}/flow_runs/filter", trust_env=False).status_code == 401


def test_forms_have_typed_and_described_parameters(api):
    for verb in ("dream", "repair", "promote", "sweep", "retry"):
        fields = api.call("GET", f"/deployments/name/{verb}/manual")["parameter_openapi_schema"]["properties"]
        assert fields["workspace"]["type"] == "string"
        assert all(field["description"] for field in fields.values())


def test_workspaces_change_without_a_restart(up, api, add):
    agents = up[1]
    agents["minutely"].policy(NEVER_SOON, timezone="Asia/Tokyo")
    agents["guest"].workspace.remove()
    broken = add("broken")
    eventually(lambda: api.deployment("broken-nightly"))
    broken.policy("schedule = ")
    add("later")

    eventually(lambda: api.deployment("later-nightly"))

    assert api.deployment("guest-nightly") is None
    (schedule,) = api.deployment("minutely-nightly")["schedules"]
    assert (schedule["schedule"]["cron"], schedule["schedule"]["timezone"]) == ("0 0 29 2 *", "Asia/Tokyo")
    assert api.deployment("broken-nightly")["schedules"][0]["schedule"]["cron"] == "0 0 29 2 *"


def test_missed_nights_cost_one_dream(api, add):
    now = datetime.now(UTC)
    agent = add("asleep", f'schedule = "0 {(now.hour + 12) % 24} * * *"', since=now - timedelta(days=9))
    eventually(lambda: statuses(agent) == ["completed"])

    yesterday = {"type": "SCHEDULED", "state_details": {"scheduled_time": (now - timedelta(days=1)).isoformat()}}
    late = api.start("dream/asleep-nightly", state=yesterday, tags=["catch-up"])

    eventually(lambda: api.state(late) == "Skipped")
    assert statuses(agent) == ["completed"]


def test_retry_in_the_ui_redoes_only_the_failed_page(api, add):
    agent = add("kiln")
    (expired,) = with_expired_memories(agent, 1)
    address = f"{api.url}/health"
    agent.create(f"The kiln's chart is ![chart]({address}) and its guide is <a href='{address}'>here</a>.")
    pages = "SELECT number, stage, status, xmin::text FROM pages WHERE workspace_id = %(workspace)s ORDER BY number"
    with agent.fault("lifecycle", f"NEW.memory_id = '{expired}' AND NEW.status = 'archived'"):
        flow_run = api.start("dream/manual", parameters={"workspace": "kiln"})
        eventually(lambda: api.state(flow_run) == "Failed")
    before, (run,) = agent.sql(pages), agent.workspace.runs()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(60_000)
        page.goto(api.url.removesuffix("/api"))
        page.locator("input[type=password]").fill(api.login)
        page.keyboard.press("Enter")
        page.wait_for_url("**/dashboard*")
        ui = page.url.partition("/dashboard")[0]
        artifacts = api.find(
            "artifacts", flow_runs={"id": {"any_": [flow_run]}}, artifacts={"type": {"not_any_": ["result"]}}
        )
        assert sorted(artifact["description"] for artifact in artifacts) == ["Failed pages", "Ranking", "Report"]
        for artifact in artifacts:
            page.goto(f"{ui}/artifacts/artifact/{artifact['id']}")
            shown = run.failed_pages[0].command if "Failed pages" in artifact["description"] else "![chart]"
            expect(page.get_by_text(shown).first).to_be_visible(timeout=60_000)
            assert page.locator(f"[href='{address}'], [src='{address}']").count() == 0
            if artifact["description"] != "Ranking":  # A long address makes its table scroll.
                assert page.evaluate(HIDDEN_SIDEWAYS) == []
        page.goto(f"{ui}/runs/flow-run/{flow_run}")
        page.get_by_role("button", name="Open menu").click()
        page.get_by_role("menuitem", name="Retry").click()
        page.get_by_role("alertdialog").get_by_role("button", name="Retry").click()
        expect(page.get_by_text("Completed").first).to_be_visible(timeout=180_000)
    eventually(lambda: api.state(flow_run) == "Completed")

    after = agent.sql(pages)
    assert [row["stage"] for row in after if row not in before] == ["sweep"]
    assert [row["status"] for row in before if row not in after] == ["failed"]
    assert [(r.id, r.status) for r in agent.workspace.runs()] == [(run.id, "completed")]
    assert agent.memory(expired).status == "archived"
    assert [log for log in api.logs([flow_run]) if "Traceback" in log] == []
    shown = dict(api.reports(flow_run))
    assert sorted(shown) == ["Ranking", "Report"]
    assert ("| Archived | 1 |" in shown["Report"], "Failed pages" in shown["Report"]) == (True, False)
    assert {run["state_name"] for run in api.tagged("flow_runs", "kiln") if run["start_time"]} == {"Completed"}


def test_one_failing_workspace_blocks_no_other_in_dream_all(add):
    for workspace in Workspace.all():
        Workspace(workspace.name).remove()
    agents = [add(name) for name in ("a-first", "b-bad-policy", "c-no-folder", "d-failed-page", "e-last")]
    agents[1].policy("schedule = ")
    shutil.rmtree(agents[2].folder)

    with agents[3].fault("memories", "true"):
        results = Workspace.dream_all()

    assert [result.status for result in results] == ["completed", "failed", "failed", "failed", "completed"]
    assert "slowwave.toml" in results[1].warnings[0].message
    assert "cannot be seen from this machine" in results[2].warnings[0].message
    assert agents[0].entries() == agents[4].entries() == ["Backups run at 02:00 every night."]
    assert Workspace("d-failed-page").retry(results[3].run_id).status == "completed"
    found = Workspace.status_all()
    assert [codes(workspace) for workspace in found.workspaces] == [
        set(),
        {"policy_invalid"},
        {"folder_missing"},
        set(),
        set(),
    ]


def test_a_killed_run_ends_as_crashed(site, api, add):
    agent = add("doomed")
    with_expired_memories(agent, 1)
    with agent.fault("lifecycle", "NEW.status = 'archived'", then="PERFORM pg_sleep(3)"):
        flow_run = api.start("sweep/manual", parameters={"workspace": "doomed"})
        eventually(lambda: agent.sql(SLEEPERS))
        (process,) = Daemon(site, "runner").process().children()
        process.kill()

    eventually(lambda: api.state(flow_run) == "Crashed")
    assert [memory.status for memory in agent.memories()] == ["active"]


def test_down_lets_the_page_finish_and_leaves_no_process(site, api, add):
    agent = add("sweeper")
    with_expired_memories(agent, 4)
    foreground = subprocess.Popen([COMMAND, "up", "--foreground"], stdout=subprocess.PIPE)
    foreground.stdout.readline()
    agent.sql(
        "CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3); RETURN NEW; END'"
    )
    agent.sql("CREATE TRIGGER slowly BEFORE UPDATE ON lifecycle FOR EACH ROW EXECUTE FUNCTION slowly()")
    api.start("sweep/manual", parameters={"workspace": "sweeper", "page_size": 2})
    eventually(lambda: agent.sql(SLEEPERS))

    foreground.send_signal(signal.SIGTERM)

    foreground.communicate(timeout=120)
    assert foreground.returncode == 0
    assert processes_of(site) == []
    status = slowwave("status", "-w", "sweeper", "--check", "--json", status=1)
    assert [warning["code"] for warning in json.loads(status.stdout)["warnings"]] == ["runner_down"]
    assert json.loads(status.stdout)["workspaces"][0]["counts"]["archived"] == 2


def processes_of(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            mentions = [*process.cmdline(), process.cwd(), process.environ().get("PREFECT_HOME", "")]
            if process != psutil.Process() and any(str(home) in text for text in mentions):
                found.append(process.cmdline())
    return found
