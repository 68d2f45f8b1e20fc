import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from support import START, codes, slowwave

from slowwave import Workspace
from slowwave.owner.health.schedule import save_deployment
from slowwave.store.runs.run import Run
from slowwave.store.store import Lock

FACT = "- Backups run at 02:00 every night.\n"


@pytest.fixture
def added(agent):
    workspace = Workspace.add(f"added-{uuid.uuid4().hex[:8]}", agent.folder, now=agent.now)
    yield agent
    workspace.remove()


def warnings_of(agent):
    return codes(agent.workspace.status())


def test_it_tells_how_a_workspace_is_doing(added):
    added.policy('schedule = "30 4 * * *"', timezone="Asia/Tokyo")
    added.note("2026-03-09.md", FACT)
    added.run()

    (status,) = added.workspace.status().workspaces

    assert status.last_success - START < timedelta(minutes=5)
    assert status.next_run.isoformat() == "2026-03-10T19:30:00+00:00"
    assert (status.budget.used, status.budget.limit) == (len(added.file.read_text()), 10_000)
    assert (status.counts["active"], status.counts["promoted"], status.warnings) == (1, 1, [])


def test_a_dream_is_overdue_until_one_completes(added):
    added.note("2026-03-09.md", FACT)
    added.wait(hours=24, minutes=30)
    assert warnings_of(added) == {"runner_down"}

    added.wait(hours=1)
    with added.fault("memories", "true"):
        added.run()
    assert warnings_of(added) == {"runner_down", "dream_overdue", "pages_failed"}

    added.run()
    assert warnings_of(added) == {"runner_down"}


def test_dreams_from_a_cron_need_no_runner_but_one_by_hand_does_not_hide_a_dead_runner(added):
    added.now = datetime.now(UTC) + timedelta(minutes=5)
    with added.open() as dream:
        save_deployment(dream.store, None)
    added.run()
    assert warnings_of(added) == {"runner_down"}

    added.wait(days=1)
    added.run()
    assert warnings_of(added) == set()


def test_a_run_whose_process_died_is_not_listed_as_running(agent):
    agent.run()
    agent.sql("UPDATE runs SET status = 'running' WHERE workspace_id = %(workspace)s")
    assert ([run.status for run in agent.workspace.runs()], warnings_of(agent)) == (
        ["interrupted"],
        {"dream_interrupted"},
    )


def test_a_disabled_workspace_is_never_overdue(added):
    added.policy("enabled = false")
    added.wait(days=5)
    assert warnings_of(added) == set()


def test_recalls_stop_while_notes_grow(agent):
    agent.note("2026-03-09.md", FACT)
    agent.recall(FACT, path="memory/2026-03-09.md")
    agent.wait(days=10)
    assert warnings_of(agent) == set()

    agent.note("2026-03-19.md", "- Invoices go out on the 5th.\n")

    (warning,) = agent.workspace.status().warnings
    assert warning.code == "recalls_stopped"
    assert "10 days old" in warning.message


@pytest.mark.parametrize(("gate", "expected"), [(3, {"nothing_promoted"}), (0, set())])
def test_many_nights_without_a_promotion_matter_only_with_candidates(agent, gate, expected):
    agent.policy(f"[promotion]\nmin_recalls = {gate}")
    agent.note("2026-03-09.md", FACT)
    for night in range(8):
        if night == 6:
            assert warnings_of(agent) == set()
        agent.run()
        agent.wait(days=1)
    assert warnings_of(agent) == expected


def test_vanished_notes_show_before_and_after_the_next_dream(agent):
    notes = [agent.note(f"shelf-{n}.md", f"- Shelf {n} holds the {n} mm bolts.\n") for n in range(4)]
    agent.run()
    notes.pop().unlink()
    assert warnings_of(agent) == set()

    for note in notes:
        note.unlink()
    assert warnings_of(agent) == {"notes_vanished"}
    agent.run()
    assert warnings_of(agent) == {"notes_vanished"}


def test_a_dream_that_is_running_is_not_taken_for_a_killed_one(agent):
    with agent.open(changes=True, for_run=True) as dream, Run(dream.session, "dream").recorded():
        assert warnings_of(agent) == set()
        dream.store.unlock(Lock.RUN)
        assert warnings_of(agent) == {"dream_interrupted"}


def test_broken_markers_are_a_warning(agent):
    agent.file.write_text("<!-- slowwave:start -->\n")
    assert warnings_of(agent) == {"target_unusable"}


def test_check_exits_1_on_a_warning(agent):
    assert agent.cli("status", "--check").keys() >= {"database_url", "prefect_api_url", "ui_url", "warnings"}
    agent.file.write_text("By hand. " * 1200)
    assert "[budget_full]" in slowwave("status", "--check", "-w", agent.folder, status=1).stderr
    slowwave("status", "-w", agent.folder)


def test_outside_a_workspace_it_covers_the_known_ones(agent, tmp_path, monkeypatch):
    agent.create("Invoices go out on the 5th.")
    monkeypatch.chdir(tmp_path)
    assert str(agent.folder) in [workspace.folder for workspace in Workspace().status().workspaces]
    monkeypatch.chdir(agent.folder)
    assert [workspace.folder for workspace in Workspace().status().workspaces] == [str(agent.folder)]


def test_it_does_not_import_prefect(agent):
    code = "import sys; from slowwave.interfaces.cli.commands import run; "
    code += "sys.exit(run(['status']) or 'prefect' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=agent.folder, check=True, capture_output=True)
