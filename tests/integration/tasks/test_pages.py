"""What Prefect is told of a run, and what it is not."""

import json

import pytest
from operating import PrefectApi, eventually


def logs_of(api, workspace):
    return api.logs([flow_run["id"] for flow_run in api.tagged("flow_runs", workspace)])


def test_names_tags_logs_and_progress(agent):
    ids = sorted(agent.create(*(f"Locker {n} is reserved." for n in range(4)), expires="2026-03-10"))
    agent.wait(days=2)

    name, api = agent.workspace.sweep(page_size=2).workspace, PrefectApi()

    assert [flow_run["name"] for flow_run in api.tagged("flow_runs", name)] == [f"sweep {name} 2026-03-12"]
    eventually(
        lambda: f"sweep page 2: {ids[2]} to {ids[3]}" in [task["name"] for task in api.tagged("task_runs", name)]
    )
    eventually(lambda: {"sweep page 1: archived 2", "sweep page 2: archived 2"} <= set(logs_of(api, name)))
    artifacts = {artifact["type"]: artifact["data"] for artifact in api.tagged("artifacts", name)}
    assert artifacts["progress"] == 100
    assert all(f"- `Locker {n} is reserved.` Its last day has passed." in artifacts["markdown"] for n in range(4))


def test_late_in_a_long_stage_only_a_page_that_fails_is_a_task(agent, monkeypatch):
    monkeypatch.setattr("slowwave.tasks.link.IDS_IN_TASKS", 1)
    ids = sorted(agent.create(*(f"Locker {n} is reserved." for n in range(4)), expires="2026-03-10"))
    agent.wait(days=2)

    with agent.fault("lifecycle", f"NEW.memory_id = '{ids[2]}'"):
        result, api = agent.workspace.sweep(page_size=1), PrefectApi()

    def pages():
        tasks = api.tagged("task_runs", result.workspace)
        return {task["name"]: task["state_name"] for task in tasks if task["name"].startswith("sweep page")}

    assert (result.counts["archived"], [page.ids for page in result.failed_pages]) == (3, [[ids[2]]])
    eventually(lambda: pages() == {f"sweep page 1: {ids[0]}": "Completed", f"sweep page 3: {ids[2]}": "Failed"})


@pytest.mark.parametrize("allowed", [True, False])
def test_memory_text_reaches_prefect_only_if_allowed(agent, monkeypatch, allowed):
    monkeypatch.setenv("SLOWWAVE_TEXT_IN_PREFECT", str(allowed))
    agent.create("The marzipan supplier needs ten days' notice.")
    agent.note("2026-03-09.md", "- The nougat is kept in the cellar.\n")
    with agent.fault("memories", "NEW.origin = 'note'", then="RAISE EXCEPTION USING MESSAGE = NEW.text"):
        result = agent.workspace.dream()

    api, name = PrefectApi(), result.workspace
    eventually(lambda: any("Finished in state Failed" in log and "1 page failed" in log for log in logs_of(api, name)))
    eventually(lambda: api.events(name) and any(t["state_name"] == "Failed" for t in api.tagged("task_runs", name)))
    shown = json.dumps(api.tagged("artifacts", name))
    told = json.dumps(
        [api.tagged("flow_runs", name), api.tagged("task_runs", name), logs_of(api, name), api.events(name)]
    )
    assert ("marzipan" in shown, "nougat" in shown) == (allowed, allowed)
    assert [word for word in ("marzipan", "nougat", "Traceback") if word in told] == []
    assert "nougat" in result.failed_pages[0].error
    assert result.failed_pages[0].command in told
