"""A server fails under a dream. The tests share one home, whose servers each command starts again as needed."""

import json
import random
import signal
from contextlib import ExitStack
from functools import partial

import pytest
import stories
from fastapi.testclient import TestClient
from operating import PrefectApi, eventually, own_home
from support import Agent
from two_nights import dream_with, outcome, twins
from victims import COMMIT

from slowwave import services
from slowwave.interfaces.web.app import create_app
from slowwave.services.daemon import Daemon
from slowwave.settings import load_settings
from slowwave.store.access import open_database


@pytest.fixture(scope="module")
def site(home):
    with own_home(home) as folder:
        yield folder


def restart_postgresql(site):
    Daemon(site, "postgres").stop(signal.SIGQUIT)  # no checkpoint, as in a crash
    with services.database(load_settings()):
        pass


def test_a_process_that_turns_to_another_server_sends_its_events_there(site, home, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("SLOWWAVE_HOME", str(home))
        Agent(tmp_path / "first").workspace.sweep()

    name, api = Agent(tmp_path / "other").workspace.sweep().workspace, PrefectApi()

    assert eventually(lambda: api.events(name).get("slowwave.sweep.completed"), seconds=60)["workspace"] == name


def test_both_servers_die_in_the_middle_of_a_page(site, tmp_path):
    agent, expected = twins(tmp_path)

    def power_cut():
        Daemon(site, "prefect").process().kill()
        restart_postgresql(site)

    status, output, errors = dream_with(agent, power_cut)

    assert status == 0, errors
    assert outcome(agent) == expected
    flow_runs = PrefectApi().tagged("flow_runs", json.loads(output)["workspace"])
    assert [flow_run["state_name"] for flow_run in flow_runs] == ["Completed"]


def test_a_prefect_that_has_stopped_answering_is_replaced(site):
    with services.prefect(load_settings()):
        silent = Daemon(site, "prefect").process()
    silent.suspend()

    assert PrefectApi().call("GET", "/admin/version")
    assert Daemon(site, "prefect").process().pid != silent.pid


def test_postgresql_restarts_in_the_middle_of_a_page(site, tmp_path):
    agent, expected = twins(tmp_path)

    status, output, errors = dream_with(agent, lambda: restart_postgresql(site))

    assert status == 0, errors
    assert json.loads(output)["status"] == "completed"
    assert outcome(agent) == expected


@pytest.mark.slow
@pytest.mark.parametrize("story", [stories.night_with_editor, stories.edit, stories.writes, stories.fleet])
def test_postgresql_restarts_before_seeded_commits(site, tmp_path, monkeypatch, story):
    ordeal = stories.ordeal_of(story, tmp_path, monkeypatch)
    before_commits = ordeal.moments_at(COMMIT)[::2]
    went_on = [
        ordeal.undergo(moment, partial(restart_postgresql, site))
        for moment in random.Random(0).sample(before_commits, 3)
    ]
    assert all(went_on) or story not in (stories.writes, stories.fleet), "a server and a batch outlive it"


def test_a_server_that_was_busy_answers_after_a_restart_of_postgresql(site):
    with ExitStack() as requests:
        for _ in range(10):
            requests.enter_context(open_database())

    restart_postgresql(site)

    assert TestClient(create_app()).get("/health").json() == {"status": "ok"}


@pytest.mark.slow
def test_a_prefect_that_has_stopped_answering_is_started_again(site, tmp_path):
    agent, expected = twins(tmp_path)
    with services.prefect(load_settings()):
        Daemon(site, "prefect").process().suspend()

    assert agent.cli("dream")["status"] == "completed"
    assert outcome(agent) == expected


@pytest.mark.slow
def test_prefect_is_killed_in_the_middle_of_a_page(site, tmp_path):
    agent, expected = twins(tmp_path)

    status, output, errors = dream_with(agent, lambda: Daemon(site, "prefect").process().kill())

    assert status == 0, errors
    assert outcome(agent) == expected
    flow_runs = PrefectApi().tagged("flow_runs", json.loads(output)["workspace"])
    assert [flow_run["state_name"] for flow_run in flow_runs] == ["Completed"]


@pytest.mark.parametrize("next_dream", ["without Prefect", pytest.param("as a command", marks=pytest.mark.slow)])
def test_a_command_does_not_start_a_prefect_that_was_stopped_under_it(site, tmp_path, next_dream):
    agent, expected = twins(tmp_path)
    old = agent.file.read_bytes()

    status, _, errors = dream_with(agent, lambda: Daemon(site, "prefect").stop(signal.SIGKILL))

    assert (status, "Prefect's server stopped answering" in errors) == (1, True), errors
    assert not Daemon(site, "prefect").is_running()
    assert agent.file.read_bytes() in (old, expected[0])
    assert (agent.cli("dream")["status"] if next_dream == "as a command" else agent.run().status) == "completed"
    assert outcome(agent) == expected
