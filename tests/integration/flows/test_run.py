"""Prefect shows what the commands say, and keeps nothing that was meant to go."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from operating import PrefectApi, eventually
from support import codes

from slowwave.deployments.connection import prefect_connection
from slowwave.errors import NotFoundError

WALNUTS = "The owner is allergic to walnuts."


@pytest.fixture
def api(environment):
    return PrefectApi()


def flow_runs(api, workspace):
    """Oldest first."""
    found = sorted(api.tagged("flow_runs", workspace), key=lambda flow_run: flow_run["start_time"])
    return [flow_run["id"] for flow_run in found]


def quotes(api, word):
    """The artifacts on the whole server that hold the word."""
    found = []
    while page := api.find("artifacts", offset=len(found)):
        found += page
    return [artifact for artifact in found if word in json.dumps(artifact)]


@pytest.fixture
def word(agent):
    """Stands in one memory that waits for promotion, and nowhere else on the server."""
    # It has syllables, or it would be held as a possible secret.
    word = "Q" + "".join(f"{'aeiou'[byte % 5]}{'bdfgklmnprst'[byte % 12]}" for byte in uuid.uuid4().bytes[:4])
    agent.create(f"The owner's cat is called {word}.")
    return word


def test_a_dry_run_shows_what_would_change_cached_or_not_until_it_is_forgotten(agent, api, word):
    results = [agent.workspace.promote(dry_run=True) for _ in range(2)]

    assert [result.cached for result in results] == [False, True]
    first, second = (api.reports(id) for id in flow_runs(api, results[0].workspace))
    assert first == second
    ((_, report),) = first
    assert "| Promoted | 1 |" in report
    assert f"- Added: `- The owner's cat is called {word}." in report
    assert f"## Promoted\n\n- `The owner's cat is called {word}.`" in report

    agent.workspace.forget(agent.memory(word).id)
    assert quotes(api, word) == []


def test_forget_reaches_the_artifacts_of_a_deleted_flow_run_and_logs_that_quote(agent, api, word):
    name = agent.workspace.promote().workspace
    agent.workspace.sweep()
    deleted, logged = flow_runs(api, name)
    api.call("DELETE", f"/flow_runs/{deleted}")
    log = {"name": "earlier", "level": 30, "timestamp": agent.now.isoformat(), "flow_run_id": logged}
    api.call("POST", "/logs/", [log | {"message": f"The owner's cat is called {word}."}])
    api.call("POST", "/artifacts/", {"type": "table", "flow_run_id": deleted, "data": agent.memory(word).text})
    others = api.call("POST", "/artifacts/", {"type": "markdown", "data": agent.memory(word).text})
    assert len(quotes(api, word)) == 4  # with the report and the ranking

    agent.workspace.forget(agent.memory(word).id)

    assert ([artifact["id"] for artifact in quotes(api, word)], api.logs([logged])) == ([others["id"]], [])


@pytest.mark.parametrize("known", [True, False])
def test_a_removed_workspace_leaves_nothing_in_prefect(agent, api, known):
    agent.note("2026-03-01.md", f"- {WALNUTS}\n")
    name = agent.workspace.promote(dry_run=True).workspace
    if known:
        agent.workspace.promote()
    ids = flow_runs(api, name)
    assert all(WALNUTS in api.reports(id)[0][1] for id in ids)
    api.call("DELETE", f"/flow_runs/{ids[0]}")
    with agent.open() as dream:
        cache = dream.cache

    agent.workspace.remove()

    assert [report for id in ids for report in api.reports(id)] == []
    assert (flow_runs(api, name), api.logs(ids[1:]), cache.exists()) == ([], [], False)


def test_a_dry_run_with_a_failed_page_fails_in_prefect_too(agent, api, monkeypatch):
    def unreadable(*arguments, **options):
        raise PermissionError(13, "Permission denied")

    agent.note("2026-03-01.md", f"- {WALNUTS}\n")
    monkeypatch.setattr("slowwave.pipeline.memory_file.file.MemoryFile.publish", unreadable)

    result = agent.workspace.promote(dry_run=True)

    (id,) = flow_runs(api, result.workspace)
    assert (result.status, api.state(id)) == ("failed", "Failed")
    assert "Permission denied" in dict(api.reports(id))["Failed pages"]


def test_a_run_that_retry_mends_completes_in_prefect_and_reports_only_itself(agent, api):
    agent.create("Standup is at 09:30.")
    agent.run()
    agent.wait(hours=1)
    agent.create("Standup is now at 10:15.")
    agent.note("2026-03-09.md", f"- {WALNUTS}\n")
    with (
        agent.fault("memories", "NEW.origin = 'note'"),
        agent.fault("pages", "NEW.stage = 'promote' AND NEW.error IS NULL"),
    ):
        failed = agent.workspace.dream()
    (id,) = flow_runs(api, failed.workspace)
    ingest, promote = failed.failed_pages

    agent.workspace.retry(failed.run_id, page=promote.id)
    left = dict(api.reports(id))["Failed pages"]
    assert (api.state(id), ingest.command in left, promote.command in left) == ("Failed", True, False)

    assert codes(agent.workspace.retry(failed.run_id)) == {"awaiting_promotion"}
    assert "run 'slowwave promote -w" in api.reports(flow_runs(api, failed.workspace)[-1])[0][1]
    assert {flow_run["state_name"] for flow_run in api.tagged("flow_runs", failed.workspace)} == {"Completed"}
    ((_, report),) = api.reports(id)
    assert report.startswith(f"# Dream {failed.run_id}: completed")
    assert f"| Promoted | {failed.counts['promoted']} |" in report
    assert "## Promoted\n\n- `Standup is at 09:30.`" not in report
    assert "That one says `Standup is now at 10:15.`" in report


def test_cancelling_a_commands_run_in_prefect_stops_it_after_its_page(agent, api):
    agent.create(*(f"Locker {number} is reserved." for number in range(6)), expires="2026-03-10")
    agent.wait(days=2)
    waiting = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 616161 AND NOT granted"
    with ThreadPoolExecutor() as pool, agent.fault("lifecycle", "true", then="PERFORM pg_advisory_xact_lock(616161)"):
        with agent.open(for_run=True) as gate:
            gate.store.execute("SELECT pg_advisory_lock(616161)")
            sweep = pool.submit(agent.workspace.sweep, page_size=2)
            eventually(lambda: gate.store.rows(waiting))
            (id,) = flow_runs(api, gate.session.workspace.name)
            api.cancel(id)
        result = sweep.result()

    assert (result.status, result.counts["archived"], api.state(id)) == ("stopped", 2, "Cancelled")


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_wrong_name_in_a_form_is_answered_in_the_forms_terms(environment, dry_run):
    with prefect_connection(), pytest.raises(NotFoundError, match="Set the parameter 'workspace'"):
        from slowwave import flows

        flows.dream("no-such-name", dry_run)
