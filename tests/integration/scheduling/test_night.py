"""Finding the due workspaces, the queue and its workers, without Prefect, in a database of their own."""

import os
import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock
from zoneinfo import ZoneInfo

import psycopg
import pytest
from operating import as_own_servers, eventually, hanging
from support import Agent, codes, dream_of_job

from slowwave import Workspace
from slowwave.errors import ServiceError
from slowwave.interfaces.web import dreams
from slowwave.interfaces.web.errors import RefusedError
from slowwave.owner.health.schedule import delete_fleet, deploy_fleet, save_fleet_switch
from slowwave.pipeline.ingest import notes
from slowwave.scheduling import queue
from slowwave.scheduling.due import queue_due_dreams
from slowwave.scheduling.status import suspects
from slowwave.scheduling.worker import Worker
from slowwave.settings import load_settings
from slowwave.store import workspaces
from slowwave.store.access import open_database
from slowwave.store.store import Lock


@pytest.fixture(scope="module")
def database(module_environment, tmp_path_factory):
    with as_own_servers(tmp_path_factory.mktemp("fleet") / "home"):
        yield


@pytest.fixture
def add(database, tmp_path, monkeypatch):
    """Adds a workspace with one fact, whose dream fell due two hours ago."""
    monkeypatch.setattr(notes, "_SETTLING_NANOSECONDS", 0)
    with open_database() as connection:
        connection.execute("TRUNCATE workspaces, runs, pages, decisions, notes, fleet CASCADE")
        deploy_fleet(connection, None)

    def add(name, hours_ago=2, zone="UTC"):
        agent = Agent(tmp_path / name)
        agent.now = None
        due = datetime.now(ZoneInfo(zone)) - timedelta(hours=hours_ago)
        agent.policy(f'schedule = "{due.minute} {due.hour} * * *"', timezone=zone)
        agent.note("facts.md", f"- Never restart the host {name} on Fridays.\n")
        Workspace.add(name, agent.folder, now=datetime.now(UTC) - timedelta(hours=12))
        return agent

    return add


def queue_due(**later):
    with open_database() as connection:
        counts = sum(queue_due_dreams(connection, load_settings(), datetime.now(UTC) + timedelta(**later)), Counter())
    return counts["quiet"], counts["queued"]


def work(dream=dream_of_job):
    own = Worker(load_settings(), dream)
    return [(result.workspace, result.status) for job in own.jobs() if (result := own.run(job))]


def lost_connection():
    error = ServiceError("PostgreSQL is restarting.")
    error.__cause__ = psycopg.OperationalError()
    return error


def state(agent):
    return dreams.state(agent.workspace)


def statuses(agent):
    return [run.status for run in reversed(agent.workspace.runs())]


def test_each_dreams_at_its_own_time_and_only_one_with_work_goes_to_a_batch(add):
    still, busy = add("still", zone="Asia/Kathmandu"), add("busy", zone="America/St_Johns")
    add("later", hours_ago=-5, zone="Pacific/Auckland")
    assert "dream_overdue" in codes(still.workspace.health())
    assert [queue_due(), queue_due()] == [(0, 2), (0, 0)]
    assert sorted(work()) == [("busy", "completed"), ("still", "completed")]
    assert (queue_due(), work()) == ((0, 0), [])

    busy.note("more.md", "- Invoices go out on the 5th.\n")
    assert queue_due(hours=24) == (1, 2)
    assert Workspace("still").runs()[0].counts["quiet"] == 1
    assert not Workspace("still", now=datetime.now(UTC) + timedelta(hours=30)).health().warnings


def test_dream_all_from_a_cron_needs_no_runner(add):
    agent = add("by-cron")
    with open_database() as connection:
        delete_fleet(connection)
    queue_due()
    work()
    assert codes(agent.workspace.status()) == {"runner_down"}
    assert [result.counts["quiet"] for result in Workspace.dream_all()] == [1]
    assert codes(agent.workspace.status()) == set()


def test_a_new_schedule_counts_from_the_next_check(add):
    agent = add("moved", hours_ago=-5)
    assert queue_due() == (0, 0)
    agent.policy('schedule = "* * * * *"')
    assert queue_due() == (0, 1)


def test_a_paused_workspace_or_fleet_is_neither_dreamt_nor_overdue_nor_caught_up(add):
    early, late, other = add("early"), add("late"), add("other")
    early.workspace.pause()
    assert queue_due() == (0, 2)
    late.workspace.pause()
    assert work() == [("other", "completed")]
    assert not early.workspace.health().warnings and early.workspace.health().next_run is None
    early.workspace.resume()
    assert queue_due() == (0, 0)
    assert not early.workspace.health().warnings and early.workspace.health().next_run
    with open_database() as connection:
        save_fleet_switch(connection, off=True)
    assert other.workspace.health().switched_off


def test_a_bad_workspace_fails_alone_once_and_is_then_overdue(add):
    broken, gone, faulty, _ = add("broken"), add("gone"), add("faulty"), add("sound")
    assert len(Workspace.status_fleet().workspaces) == 4
    assert queue_due() == (0, 4)
    broken.policy("schedule = ")
    shutil.rmtree(gone.folder)
    with faulty.fault("lifecycle", "NEW.promoted"):
        assert dict(work()) == {"broken": "failed", "gone": "failed", "faulty": "failed", "sound": "completed"}
    assert (queue_due(), work()) == ((0, 0), [])
    assert Workspace.status_fleet().fleet.failed == 3
    assert codes(faulty.workspace.health()) == {"dream_overdue", "pages_failed"}
    assert queue_due(hours=24) == (1, 3)


def test_a_pipe_in_a_files_place_holds_up_no_other_workspace(add):
    piped, _ = add("piped"), add("sound")
    (policy := piped.folder / "slowwave.toml").unlink()
    os.mkfifo(policy)
    assert queue_due(hours=24) == (0, 2)
    assert dict(work()) == {"piped": "failed", "sound": "completed"}


def test_one_with_a_broken_policy_can_be_paused(add):
    agent = add("broken")
    agent.policy("schedule = ")
    assert agent.workspace.pause().switched_off
    assert queue_due(hours=24) == (0, 0)
    assert not agent.workspace.resume().switched_off


def test_a_dream_by_hand_makes_up_for_a_failed_job(add):
    agent = add("mended")
    queue_due()
    with agent.fault("lifecycle", "NEW.promoted"):
        assert work() == [("mended", "failed")]
    agent.run()
    assert Workspace.status_fleet().fleet.failed == 0
    with open_database() as connection:
        assert suspects(connection, datetime.now(UTC)) == []


def test_two_workers_share_the_queue(add):
    agents, both = [add(f"host-{number}") for number in range(4)], threading.Barrier(2, timeout=120)
    queue_due()
    with ThreadPoolExecutor() as pool:
        shares = list(pool.map(work, [lambda job: (both.wait(), dream_of_job(job))[1]] * 2))
    assert [len(share) for share in shares] == [2, 2]
    assert [statuses(agent) for agent in agents] == [["completed"]] * 4


@pytest.mark.parametrize("mount", [".", "memory"])
def test_a_mount_that_hangs_holds_up_no_other_workspace(add, monkeypatch, mount):
    hung, still, busy = add("hung", hours_ago=3), add("still"), add("busy")
    queue_due()
    work()
    busy.note("more.md", "- Invoices go out on the 5th.\n")
    monkeypatch.setattr(workspaces, "SECONDS_TO_ANSWER", 3)

    with hanging(hung.folder / mount):
        assert queue_due(hours=24) == (1, 2)
        assert work() == [("busy", "completed"), ("hung", "failed")]
        assert "did not answer" in dreams.state(Workspace("hung")).error.message
        found = {each.name: codes(each) for each in Workspace.status_all().workspaces}
        assert found == {"busy": set(), "hung": {"folder_missing"}, "still": set()}

    assert eventually(lambda: Workspace.status_all().workspaces[1].enabled)
    assert "quiet" in still.workspace.runs()[0].counts


def test_a_busy_workspace_waits_for_a_later_batch_and_a_dream_by_hand_does_a_jobs_work(add):
    held, by_hand = add("held"), add("by_hand")
    queue_due()
    by_hand.run()
    assert [state(held).state, state(by_hand).state] == ["waiting", "idle"]
    with held.open(for_run=True) as dream:
        dream.store.try_lock(Lock.RUN)
        assert work() == []
    assert work() == [("held", "completed")]
    assert statuses(by_hand) == ["completed"]


def test_one_that_keeps_killing_its_worker_is_given_up_for_the_night(add):
    add("fatal")
    queue_due()
    for _ in range(4):
        with queue.take(load_settings()) as job:
            assert job
    assert work() == [("fatal", "failed")]
    assert (queue_due(), work()) == ((0, 0), [])


def test_a_job_that_met_a_passing_fault_is_not_taken_before_its_delay(add, monkeypatch):
    agent, own = add("unlucky"), Worker(load_settings(), Mock(side_effect=lost_connection()))
    queue_due()
    monkeypatch.setattr("slowwave.store.runs.retries.DELAYS", [3600] * 3)
    with queue.take(own.settings) as job:
        assert own.run(job) is None
    with queue.take(own.settings) as job:
        assert job is None
    assert state(agent).model_dump() == {"state": "waiting", "error": None}


def test_a_batch_waits_for_its_retries_and_keeps_the_last_error_until_a_dream_completes(add, monkeypatch):
    agent, failing = add("unlucky"), Mock(side_effect=lost_connection())
    queue_due()
    monkeypatch.setattr("slowwave.store.runs.retries.DELAYS", [0.1] * 3)
    assert work(failing) == [("unlucky", "failed")]
    assert failing.call_count == 4
    assert (state(agent).state, state(agent).error.code) == ("idle", "service_unavailable")
    agent.run()
    assert state(agent).error is None


def test_a_request_during_a_dream_gets_another_even_if_the_workspace_is_paused(add):
    agent = add("asked")
    own = Worker(load_settings(), lambda job: (dream_of_job(job), dreams.add(agent.workspace))[0])
    agent.workspace.pause()
    dreams.add(agent.workspace)
    with queue.take(own.settings) as job:
        assert state(agent).state == "running"
        own.run(job)
    assert state(agent).state == "waiting"
    assert work() == [("asked", "completed")]
    assert (state(agent).state, statuses(agent)) == ("idle", ["completed"] * 2)


def test_scheduled_jobs_are_not_the_servers_to_limit_or_to_take_and_end_with_the_fleet(add, monkeypatch):
    scheduled, first, second = add("scheduled"), add("first", hours_ago=-5), add("second", hours_ago=-5)
    queue_due()
    monkeypatch.setattr(dreams, "MAX_WAITING_DREAMS", 1)
    dreams.add(first.workspace)
    dreams.add(first.workspace)
    with pytest.raises(RefusedError, match="dreams are waiting"):
        dreams.add(second.workspace)
    with queue.take(load_settings(), requested=True) as job:
        assert job.workspace.name == "first"
    with open_database() as connection:
        delete_fleet(connection)
    assert [state(agent).state for agent in (scheduled, first, second)] == ["idle", "waiting", "idle"]
