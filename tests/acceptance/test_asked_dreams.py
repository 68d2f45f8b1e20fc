"""A dream that `POST /dream` has accepted outlasts its worker and its server."""

import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from operating import as_own_servers, eventually, held_in_a_page
from serving import serving
from support import Agent

from slowwave import Workspace
from slowwave.store import tokens
from slowwave.store.access import open_database

IDLE = {"state": "idle", "error": None}


@pytest.fixture
def api(environment, tmp_path):
    with as_own_servers(tmp_path / "home") as api:
        yield api


@pytest.fixture
def call(api):
    with open_database() as connection:
        headers = {"Authorization": f"Bearer {tokens.create(connection, None).token}"}

    def call(method, url, path):
        reply = httpx.request(method, f"{url}/v1/workspaces/{path}", headers=headers, timeout=120, trust_env=False)
        return reply.raise_for_status().json()

    return call


def added(folder):
    agent = Agent(folder)
    agent.now = None
    agent.note("facts.md", "- Never deploy on Fridays.\n")
    Workspace.add(folder.name, folder)
    return agent


def statuses(agent):
    return [run.status for run in reversed(agent.workspace.runs())]


def worker():
    """The process in which this test's server runs its dreams."""
    (server,) = [child for child in psutil.Process().children() if child.is_running() and "serve" in command(child)]
    (found,) = [child for child in server.children() if "--multiprocessing-fork" in command(child)]
    return found


def command(process):
    return [] if process.status() == psutil.STATUS_ZOMBIE else process.cmdline()


@pytest.mark.parametrize(
    "end", [signal.SIGKILL, pytest.param(signal.SIGTERM, marks=pytest.mark.slow)], ids=["killed", "stopped"]
)
def test_the_next_server_takes_up_one_that_ran_and_one_that_waited(call, tmp_path, end):
    agents = {name: added(tmp_path / name) for name in ("alice", "bob")}
    with serving(end, SLOWWAVE_CONCURRENCY="1") as url:
        for name in agents:
            call("POST", url, f"{name}/dream")
        eventually(lambda: call("GET", url, "alice/dream")["state"] == "running")
    assert statuses(agents["bob"]) == []

    with serving(SLOWWAVE_CONCURRENCY="1") as url:
        assert call("GET", url, "bob/dream")["state"] != "idle"
        eventually(lambda: all(call("GET", url, f"{name}/dream") == IDLE for name in agents))

    for agent in agents.values():
        assert (agent.entries(), statuses(agent).count("completed")) == (["Never deploy on Fridays."], 1)


@pytest.mark.parametrize(
    ("end", "first"),
    [(signal.SIGKILL, "interrupted"), pytest.param(signal.SIGTERM, "stopped", marks=pytest.mark.slow)],
    ids=["killed", "stopped"],
)
def test_another_worker_finishes_the_dream_of_one_that_was_ended_in_a_page(call, tmp_path, end, first):
    agent = added(tmp_path / "alice")
    with serving(SLOWWAVE_CONCURRENCY="1") as url:
        with held_in_a_page(agent) as arrival:
            call("POST", url, "alice/dream")
            arrival()
            worker().send_signal(end)
        eventually(lambda: call("GET", url, "alice/dream") == IDLE)
    assert (agent.entries(), statuses(agent)) == (["Never deploy on Fridays."], [first, "completed"])


@pytest.mark.slow
def test_a_cancelled_dream_is_not_tried_again_and_a_removal_waits_for_a_running_one(api, call, tmp_path):
    cancelled, removed = added(tmp_path / "cancelled"), added(tmp_path / "removed")
    with serving(SLOWWAVE_CONCURRENCY="1") as url, ThreadPoolExecutor() as pool:
        with held_in_a_page(cancelled) as arrival:
            call("POST", url, "cancelled/dream")
            arrival()
            (run,) = cancelled.sql("SELECT flow_run_id FROM runs WHERE workspace_id = %(workspace)s")
            api.cancel(run["flow_run_id"])
        assert "cancelled" in eventually(lambda: call("GET", url, "cancelled/dream")["error"])["message"]
        assert statuses(cancelled) == ["stopped"]

        with held_in_a_page(removed) as arrival:
            call("POST", url, "removed/dream")
            arrival()
            removal = pool.submit(call, "DELETE", url, "removed")
            with pytest.raises(TimeoutError):
                removal.result(2)
        assert removal.result()["name"] == "removed"
        assert removed.entries() == ["Never deploy on Fridays."]
