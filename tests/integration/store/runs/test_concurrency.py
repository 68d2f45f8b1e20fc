"""Races, each between real connections."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from operating import eventually
from support import Agent, codes

from slowwave.chain import ChainRun
from slowwave.errors import BusyError, NotFoundError
from slowwave.flows import nightly
from slowwave.pipeline.ingest.evidence.intake import record
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Options

KILN = "The kiln cools for 12 hours."

HOLD_A_RUN = """
import sys, time
from slowwave.store.runs.run import Run
from slowwave.dream import open_dream
with open_dream(sys.argv[1], changes=True, for_run=True) as dream, Run(dream.session, "dream").recorded():
    print("holding", flush=True)
    time.sleep(120)
"""


def wait_until_blocked_by(agent, dream):
    query = "SELECT pid FROM pg_stat_activity WHERE %(pid)s = ANY(pg_blocking_pids(pid))"
    deadline = time.monotonic() + 60
    while not agent.sql(query, pid=dream.store.connection.info.backend_pid):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_recall_that_commits_first_wins_against_a_sweep_that_already_chose_the_row(agent):
    recalled, _ = agent.create(KILN, "Prices are stored in cents.")
    agent.wait(days=400)
    with ThreadPoolExecutor() as pool:
        with agent.open() as dream, dream.session.transaction():
            record(dream.session, dream.policy, [{"time": agent.now, "query": "kiln", "hits": [{"id": recalled}]}])
            sweep = pool.submit(agent.run, "sweep")
            wait_until_blocked_by(agent, dream)
        assert sweep.result().counts["archived"] == 1
    assert agent.memory(recalled).status == "active"


def test_a_row_that_changed_while_the_sweep_waited_is_archived_if_it_is_still_due(agent):
    doubted, _ = agent.create(KILN, "Prices are stored in cents.")
    agent.wait(days=400)
    with ThreadPoolExecutor() as pool:
        with agent.open() as dream, dream.session.transaction():
            record(dream.session, dream.policy, [{"time": agent.now, "feedback": "unhelpful", "ids": [doubted]}])
            sweep = pool.submit(agent.run, "sweep")
            wait_until_blocked_by(agent, dream)
        assert (sweep.result().counts["archived"], sweep.result().counts["remaining"]) == (2, 0)


def test_a_recall_that_waited_for_the_sweep_reverses_it(agent):
    (id,) = agent.create(KILN)
    agent.wait(days=400)
    recalls = []

    class RecalledBeforeItCommits(ChainRun):
        def attempt(self, work):
            with dream.session.transaction():
                self.commit(work)
                if work.stage.name == "sweep":
                    recalls.append(pool.submit(agent.recall, KILN))
                    wait_until_blocked_by(agent, dream)

    with ThreadPoolExecutor() as pool, agent.open(for_run=True) as dream:
        run = RecalledBeforeItCommits(dream, nightly.SWEEP).walk()
        (recall,) = recalls
        recall.result()
    assert (run.counts["archived"], agent.memory(id).status, agent.memory(id).recalls) == (1, "active", 1)


def test_of_writers_that_read_the_same_revision_one_wins(agent):
    (id,) = agent.create(KILN)
    updates = [
        [
            {
                "action": "update",
                "id": id,
                "text": f"The kiln cools for {n} hours.",
                "rationale": "r",
                "expected_revision": 1,
            }
        ]
        for n in range(6)
    ]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(agent.workspace.write, updates))
    assert sorted(failure.code for result in results for failure in result.failures) == ["conflict"] * 5
    assert len(agent.memories()) == 2


def test_a_second_sweep_is_turned_away_while_other_workspaces_go_on(agent):
    other = Agent(agent.folder.with_name("other"))
    for each in (agent, other):
        each.create(KILN)
        each.wait(days=400)
    with agent.open(for_run=True) as dream, Run(dream.session, "sweep").recorded():
        with pytest.raises(BusyError):
            agent.run("sweep")
        assert other.run("sweep").counts["archived"] == 1
        assert agent.run("sweep", dry_run=True).counts["archived"] == 1
    assert agent.run("sweep").counts["archived"] == 1


def test_the_lock_dies_with_its_holder_and_a_start_is_no_success(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n")
    with subprocess.Popen([sys.executable, "-c", HOLD_A_RUN, agent.folder], stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"holding\n"
        holder.kill()
    eventually(lambda: [(run.status, run.finished_at) for run in agent.workspace.runs()] == [("interrupted", None)])
    agent.wait(minutes=10)
    assert codes(agent.run()) == {"run_interrupted"}
    assert [run.status for run in agent.workspace.runs()] == ["completed", "interrupted"]
    assert agent.entries() == [KILN]


def test_a_run_whose_connection_is_lost_wins_the_lock_again_and_goes_on(agent):
    agent.create(*(f"Locker {n} is in use." for n in range(4)))
    agent.wait(days=400)
    with agent.fault(
        "pages", "NEW.number = 1 AND NEW.status = 'committed'", then="PERFORM pg_terminate_backend(pg_backend_pid())"
    ):
        result = agent.run("sweep", page_size=2)
    assert ([page.id for page in result.failed_pages], result.counts["archived"]) == ([1], 2)
    assert len(agent.workspace.list(status="archived")) == 2


def test_a_stop_request_lets_the_page_finish_and_the_next_run_resume(agent):
    agent.create(*(f"Locker {n} is in use." for n in range(6)))
    agent.wait(days=400)

    class AskedToStop(ChainRun):
        def attempt(self, work):
            self.stop_requested = True
            self.commit(work)

    with agent.open(for_run=True) as dream:
        run = AskedToStop(dream, nightly.SWEEP, Options(page_size=2)).walk()
    assert (run.status, run.counts["archived"]) == ("stopped", 2)
    assert "before sweep page 2" in dream.session.warnings[0].message
    assert agent.run("sweep").counts["archived"] == 4


def test_workspaces_share_nothing(agent):
    other = Agent(agent.folder.with_name("other"))
    for each in (agent, other):
        each.note("2026-03-01.md", f"- {KILN}\n")
        each.create("Prices are stored in cents.", id="prices", action_id="same")
        assert each.recall(KILN, id="same").counts["recorded"] == 1
    before = other.memories()
    with pytest.raises(NotFoundError):
        agent.workspace.archive(other.memory("kiln").id)
    agent.workspace.archive("prices")
    agent.wait(days=900)
    agent.run()
    agent.workspace.remove()
    assert other.memories() == before


def test_eight_writers_two_sweepers_and_a_dream_lose_no_evidence(agent):
    ids = agent.create(*(f"Locker {n} is in use." for n in range(40)))
    agent.wait(days=400)
    agent.note("2027-04-01.md", "".join(f"- Locker {n} is in use.\n" for n in range(0, 40, 3)))

    def writer(number):
        for turn in range(5):
            order = ids if number % 2 else ids[::-1]
            hits = [{"id": id} for id in order]
            event = {"id": f"{number}-{turn}", "time": agent.now, "query": "lockers", "hits": hits}
            assert not agent.workspace.record([event, {**event, "id": f"shared-{turn}"}]).failures
            agent.create(f"Locker {number} is in use.", f"Writer {number} took turn {turn}.")

    def runner(verb):
        while True:
            try:
                return agent.run(verb, page_size=7)
            except BusyError:
                continue

    with ThreadPoolExecutor(11) as pool:
        runs = [pool.submit(runner, verb) for verb in ("sweep", "dream", "sweep")]
        list(pool.map(writer, range(8)))
        assert [run.result().status for run in runs] == ["completed"] * 3
    assert {(m.status, m.recalls) for m in agent.memories() if m.id in ids} == {("active", 45)}
