import json
import subprocess
import sys
import threading

import pytest
from operating import PrefectApi, eventually, webhook
from support import codes

from slowwave import InputError, Workspace
from slowwave.notices import WARNINGS


@pytest.fixture
def agent(agent):
    agent.note("2026-03-09.md", "- Backups run at 02:00 every night.\n")
    return agent


@pytest.fixture
def hook():
    added = []
    yield lambda function: added.append(Workspace.add_hook(function))
    for function in added:
        Workspace.remove_hook(function)


def test_outcome_and_warnings_reach_the_webhook_and_prefect(agent, monkeypatch):
    agent.note("{{address}}.md", b"\xff not UTF-8")
    with webhook() as (address, received):
        monkeypatch.setenv("SLOWWAVE_WEBHOOK_URL", address)
        result = agent.workspace.dream()

    (message,) = received
    assert (message["run_id"], message["status"], message["counts"]["promoted"]) == (result.run_id, "completed", 1)
    assert "note_skipped" in message["text"]
    assert message["warnings"] == [{"code": "note_skipped", "message": WARNINGS["note_skipped"]}]
    assert "Backups" not in json.dumps(message)
    api, expected = PrefectApi(), {"slowwave.dream.completed", "slowwave.warning.note_skipped"}
    eventually(lambda: api.events(result.workspace).keys() == expected)
    assert api.events(result.workspace)["slowwave.dream.completed"]["run_id"] == result.run_id


def test_a_program_that_imports_slowwave_sends_prefect_no_analytics(tmp_path):
    code = "import slowwave.flows, prefect._internal.analytics.enabled as e; print(e.is_telemetry_enabled())"
    said = subprocess.check_output([sys.executable, "-c", code], env={"PREFECT_HOME": tmp_path}, text=True)
    assert said == "False\n"


def test_a_run_that_ends_with_an_error_is_announced(agent, monkeypatch):
    agent.file.write_text("<!-- slowwave:start -->\n")
    with webhook() as (address, received), pytest.raises(InputError, match="never closed"):
        monkeypatch.setenv("SLOWWAVE_WEBHOOK_URL", address)
        agent.workspace.promote()

    assert [(message["status"], message["warnings"][0]["code"]) for message in received] == [("failed", "run_failed")]


@pytest.mark.parametrize(("server", "cause"), [({"hang": True}, "in time"), ({"status": 500}, "status 500")])
def test_a_failing_webhook_is_reported_apart(agent, monkeypatch, server, cause):
    monkeypatch.setenv("SLOWWAVE_WEBHOOK_TIMEOUT_SECONDS", "3")
    with webhook(**server) as (address, _):
        monkeypatch.setenv("SLOWWAVE_WEBHOOK_URL", address)
        result = agent.workspace.promote()

    (warning,) = result.warnings
    assert (result.status, warning.code, len(agent.entries())) == ("completed", "webhook_failed", 1)
    assert cause in warning.message
    assert "private-token" not in warning.message
    assert codes(agent.workspace.status()) == {"webhook_failed"}


def test_hooks_get_a_copy_after_the_commit_and_cannot_fail_the_run(agent, hook, monkeypatch):
    seen, released = [], threading.Event()
    monkeypatch.setenv("SLOWWAVE_HOOK_TIMEOUT_SECONDS", "3")
    monkeypatch.setenv("SLOWWAVE_HOOKS", "builtins:repr, not_installed:tell")
    hook(lambda result: result.counts.clear() or 1 / 0)
    hook(lambda result: released.wait())
    hook(lambda result: seen.append((result.counts["promoted"], agent.workspace.runs()[0].status)))

    result = agent.workspace.promote()
    released.set()

    assert seen == [(1, "completed")]
    assert (result.status, result.counts["promoted"]) == ("completed", 1)
    for warning, cause in zip(result.warnings, ["ZeroDivisionError", "TimeoutError", "not_installed"], strict=True):
        assert warning.code == "hook_failed"
        assert cause in warning.message


@pytest.mark.parametrize("key", ["webhook_url", "hooks"])
def test_a_policy_cannot_name_an_address_or_code(agent, key):
    agent.policy(f'{key} = "anything"')
    with pytest.raises(InputError, match=key):
        agent.workspace.dream()
