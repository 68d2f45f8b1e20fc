"""Two real Prefect workers on one work pool. Each has a home of its own, as on two machines."""

import os
import shutil
import subprocess
import sys
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from operating import NEVER_SOON, PrefectApi, as_own_servers, eventually, held_in_a_page, own_home
from support import Agent, slowwave

from slowwave import Workspace
from slowwave.deployments.connection import prefect_connection

PREFECT = [sys.executable, "-m", "prefect"]
SAVE_SECRET = "import sys; from prefect.blocks.system import Secret; Secret(value=sys.argv[1]).save('database')"


@pytest.fixture
def api(home):
    with own_home(home):
        yield PrefectApi()


@pytest.fixture
def start_worker(tmp_path):
    started = []

    def start(name, api, pool, *options):
        """It has the database only from the deployment's secret."""
        environment = {key: value for key, value in os.environ.items() if key != "SLOWWAVE_DATABASE_URL"} | {
            "SLOWWAVE_HOME": str(tmp_path / name),
            "PREFECT_HOME": str(tmp_path / f"{name}-prefect"),
            **{key: api.environment[key] for key in ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING", "DO_NOT_TRACK")},
        }
        with (tmp_path / f"{name}.log").open("w") as log:
            command = [*PREFECT, "worker", "start", "--pool", pool, "--name", name, *options]
            started.append(psutil.Popen(command, env=environment, cwd=tmp_path, stdout=log, stderr=log))
        return started[-1]

    yield start
    for worker in started:
        kill(worker)


def kill(worker):
    with suppress(psutil.NoSuchProcess):
        for process in [worker, *worker.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    worker.wait()


def is_running(worker, flow_run_id):
    return any(child.environ().get("PREFECT__FLOW_RUN_ID") == flow_run_id for child in worker.children())


@pytest.mark.slow
def test_twenty_workspaces_dream_once_each_though_a_worker_dies(api, start_worker, tmp_path):
    now = datetime.now(UTC)
    agents = [Agent(tmp_path / f"agent-{number}") for number in range(20)]
    for number, agent in enumerate(agents):
        agent.policy(f'schedule = "0 {(now.hour + 12) % 24} * * *"')
        agent.note("facts.md", f"- The backups of host {number} run at 02:00 every night.\n")
        Workspace.add(f"agent-{number}", agent.folder, now=now - timedelta(days=30 - number))
    unmounted = Agent(tmp_path / "unmounted")
    unmounted.policy(NEVER_SOON)
    unmounted.note("facts.md", "- Invoices go out on the 5th.\n")
    Workspace.add("unmounted", unmounted.folder)
    unmounted.run()
    database_url = Workspace.status_all().database_url
    for command in (
        [*PREFECT, "work-pool", "create", "--type", "process", "night"],
        [sys.executable, "-c", SAVE_SECRET, database_url],
    ):
        subprocess.run(command, env=os.environ | api.environment, check=True, capture_output=True)

    slowwave("deploy", "night", "--database-secret", "database")
    shutil.rmtree(unmounted.folder)
    blind = api.start("dream/unmounted-nightly")
    never_started = api.start(
        "sweep/manual", parameters={"workspace": "unmounted", "dry_run": True}, state={"type": "PENDING"}
    )
    victim = agents[14]
    with victim.fault("lifecycle", "NEW.promoted", then="PERFORM pg_sleep(5)"):
        workers = [start_worker(name, api, "night", "--limit", "1") for name in ("one", "two")]
        eventually(lambda: victim.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"), 1200)
        (cut,) = victim.sql("SELECT flow_run_id FROM runs WHERE workspace_id = %(workspace)s")
        (doomed,) = [worker for worker in workers if is_running(worker, cut["flow_run_id"])]
        kill(doomed)

    def finished():
        return victim.sql("SELECT count(*) FROM runs WHERE status = 'completed'")[0]["count"] == len(agents) + 1

    eventually(finished, 1800)
    for agent in agents:
        assert [(run.verb, run.counts["promoted"]) for run in agent.workspace.runs()] == [("dream", 1)]
        assert len(agent.entries()) == 1
    history = [state["name"] for state in api.call("GET", f"/flow_run_states/?flow_run_id={cut['flow_run_id']}")]
    assert history.count("Crashed") == 1
    eventually(lambda: api.state(blind) == api.state(never_started) == "Failed", 600)
    assert "cannot be seen from this machine" in api.call("GET", f"/flow_runs/{blind}")["state"]["message"]
    assert [memory.status for memory in Workspace("unmounted").list()] == ["active"]
    assert database_url not in str([api.find("deployments"), api.find("flow_runs")])


def test_two_workers_share_a_missed_dream_and_one_whose_folder_is_gone(environment, start_worker, tmp_path):
    now = datetime.now(UTC)
    late, unmounted, secret = (f"{name}-{uuid.uuid4().hex[:8]}" for name in ("late", "unmounted", "database"))
    agent, gone = Agent(tmp_path / late), Agent(tmp_path / unmounted)
    agent.policy(f'schedule = "0 {(now.hour + 12) % 24} * * *"')
    agent.note("facts.md", "- Backups run at 02:00 every night.\n")
    gone.policy(NEVER_SOON)
    with as_own_servers(tmp_path / "home") as api:
        Workspace.add(late, agent.folder, now=now - timedelta(days=9))
        Workspace.add(unmounted, gone.folder)
        pool, database_url = api.new_work_pool(), os.environ["SLOWWAVE_DATABASE_URL"]
        with prefect_connection():
            from prefect.blocks.system import Secret

            Secret(value=database_url).save(secret)
        Workspace.deploy(pool, database_secret=secret)
        shutil.rmtree(gone.folder)
        blind = api.start(f"dream/{unmounted}-nightly")

        workers = [start_worker(name, api, pool, "--run-once") for name in ("one", "two")]

        assert [worker.wait(300) for worker in workers] == [0, 0]
        assert [(run.verb, run.status) for run in agent.workspace.runs()] == [("dream", "completed")]
        assert len(agent.entries()) == 1
        assert api.state(blind) == "Failed"
        assert "cannot be seen from this machine" in api.call("GET", f"/flow_runs/{blind}")["state"]["message"]
        assert database_url not in str([api.find("deployments"), api.tagged("flow_runs", late)])


def test_the_next_batch_finishes_the_job_of_a_worker_that_was_killed(environment, start_worker, tmp_path):
    now, agent, secret = datetime.now(UTC), Agent(tmp_path / "victim"), f"database-{uuid.uuid4().hex[:8]}"
    agent.policy(f'schedule = "0 {(now.hour + 12) % 24} * * *"')
    agent.note("facts.md", "- Backups run at 02:00 every night.\n")
    with as_own_servers(tmp_path / "home") as api, prefect_connection():
        from prefect.blocks.system import Secret

        from slowwave.flows.fleet import batch, roll_call

        Workspace.add("victim", agent.folder, now=now - timedelta(days=1))
        Secret(value=os.environ["SLOWWAVE_DATABASE_URL"]).save(secret)
        Workspace.deploy(pool := api.new_work_pool(), database_secret=secret, fleet=True)
        assert roll_call()["queued"] == 1
        with held_in_a_page(agent) as arrival:
            worker = start_worker("one", api, pool)
            arrival()
            kill(worker)

        assert eventually(batch) == {"completed": 1}
        assert [run.status for run in agent.workspace.runs()] == ["completed", "interrupted"]
        assert len(agent.entries()) == 1


@pytest.mark.slow
def test_two_workers_share_a_fleets_night_though_one_dies(environment, start_worker, tmp_path):
    now = datetime.now(UTC)
    agents = [Agent(tmp_path / f"agent-{number}") for number in range(150)]
    with as_own_servers(tmp_path / "home") as api:
        for number, agent in enumerate(agents):
            agent.policy(f'schedule = "0 {(now.hour + 12) % 24} * * *"')
            agent.note("facts.md", f"- The backups of host {number} run at 02:00 every night.\n")
            Workspace.add(f"agent-{number}", agent.folder, now=now - timedelta(days=1))
        pool, secret = api.new_work_pool(), f"database-{uuid.uuid4().hex[:8]}"
        with prefect_connection():
            from prefect.blocks.system import Secret

            Secret(value=os.environ["SLOWWAVE_DATABASE_URL"]).save(secret)
        slowwave("deploy", pool, "--fleet", "--database-secret", secret)

        def batches():
            return api.find("flow_runs", work_pools={"name": {"any_": [pool]}}, flows={"name": {"any_": ["batch"]}})

        def last_running():
            running = [run["id"] for run in batches() if run["state_type"] == "RUNNING"]
            return len(running) == 1 and [worker for worker in workers if is_running(worker, running[0])]

        def completed():
            return victim.sql("SELECT count(*) FROM runs WHERE status = 'completed'")[0]["count"]

        victim = agents[120]
        with victim.fault("lifecycle", "NEW.promoted", then="PERFORM pg_sleep(600)"):
            workers = [start_worker(name, api, pool, "--limit", "1") for name in ("one", "two")]
            eventually(lambda: completed() == len(agents) - 1, 900)
            kill(*eventually(last_running))
        eventually(lambda: completed() == len(agents), 900)

        shares = [sum(log.endswith(": completed.") for log in api.logs([batch["id"]])) for batch in batches()]
        assert sorted(shares)[-2] > 1
        for agent in agents:
            statuses = [run.status for run in agent.workspace.runs()]
            assert statuses == (["completed", "interrupted"] if agent is victim else ["completed"])
            assert len(agent.entries()) == 1
