"""The machine fails under a dream. Nothing is lost, and the next dream ends as an undisturbed one does."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import pytest
from operating import PrefectApi, eventually, own_home
from support import COMMAND, as_ordinary_user
from two_nights import before_the_second_night, outcome

from slowwave import services
from slowwave.services.daemon import Daemon
from slowwave.settings import load_settings

WAITING = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = 515151 AND NOT granted"
# Made by hand, as `Agent.fault` removes its trigger through a connection that a restart would end.
PAUSE = """
CREATE FUNCTION pause_{id}() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_advisory_xact_lock(515151); RETURN NEW; END';
CREATE TRIGGER pause_{id} BEFORE INSERT ON memories FOR EACH ROW
    WHEN (NEW.workspace_id = {id} AND NEW.origin = 'note') EXECUTE FUNCTION pause_{id}()
"""


@pytest.fixture
def site(home):
    with own_home(home) as folder:
        yield folder


def twins(folder):
    """One that has not had its second night, and the outcome of one that has."""
    undisturbed = before_the_second_night(folder / "undisturbed")
    undisturbed.run()
    return before_the_second_night(folder / "disturbed"), outcome(undisturbed)


def dream_with(agent, disturb):
    """Disturbs the installed command in the middle of an ingest page. Returns its exit status and output."""
    arguments = [COMMAND, "dream", "-w", agent.folder, "--now", agent.now.isoformat(), "--json"]
    with agent.open(for_run=True) as gate:
        pause = gate.ledger.workspace.id
        gate.store.connection.execute(PAUSE.format(id=pause))
        gate.store.execute("SELECT pg_advisory_lock(515151)")
        process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        eventually(lambda: gate.store.rows(WAITING))
        disturb()
    output, errors = process.communicate(timeout=300)
    agent.sql(f"DROP FUNCTION pause_{pause} CASCADE")
    assert "Traceback" not in errors
    return process.returncode, output, errors


def test_the_folder_is_read_only(environment, tmp_path):
    agent, expected = twins(tmp_path)
    old = agent.file.read_bytes()
    agent.file.chmod(0o444)
    agent.folder.chmod(0o555)
    with agent.open(changes=True, for_run=True) as dream, as_ordinary_user(agent.folder):
        result = dream.run("dream")
    agent.folder.chmod(0o755)

    assert "MEMORY.md could not be written: Permission denied" in str(result.failed_pages)
    assert agent.file.read_bytes() == old
    agent.run()
    assert outcome(agent) == expected


def test_the_databases_disk_is_full(environment, tmp_path):
    agent, expected = twins(tmp_path)
    old = agent.file.read_bytes()
    with agent.fault("lifecycle", "true", errcode="53100"):
        assert agent.run().status == "failed"

    assert agent.file.read_bytes() == old
    agent.run()
    assert outcome(agent) == expected


@contextmanager
def small_disk(folder):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("this user may not mount a file system")
    try:
        yield
    finally:
        subprocess.run(["umount", folder], check=True)


@pytest.mark.slow
def test_the_workspaces_disk_is_full(environment, tmp_path):
    with small_disk(tmp_path):
        agent, expected = twins(tmp_path)
        old, before = agent.file.read_bytes(), set(agent.folder.rglob("*"))
        with suppress(OSError):
            (tmp_path / "ballast").write_bytes(os.urandom(2**20))

        assert "MEMORY.md could not be written: No space left" in str(agent.run().failed_pages)

        assert (agent.file.read_bytes(), set(agent.folder.rglob("*"))) == (old, before)
        (tmp_path / "ballast").unlink()
        agent.run()
        assert outcome(agent) == expected


def test_a_note_and_the_file_are_edited_during_the_run(environment, tmp_path):
    def edit(agent):
        agent.note("2026-03-10.md", "- Standup is at 10:15.\n- Invoices always go out on the 5th.\n")
        agent.file.write_text(agent.file.read_text() + "\nTyped meanwhile.\n")

    undisturbed, agent = (before_the_second_night(tmp_path / name) for name in ("undisturbed", "disturbed"))
    edit(undisturbed)
    undisturbed.run()

    assert dream_with(agent, lambda: edit(agent))[0] == 0

    assert agent.file.read_text().endswith("\nTyped meanwhile.\n")
    assert "Always lock the side gate." not in agent.entries()
    agent.run()
    assert agent.file.read_bytes() == undisturbed.file.read_bytes()


@pytest.mark.slow
def test_postgresql_restarts_in_the_middle_of_a_page(site, tmp_path):
    agent, expected = twins(tmp_path)

    def restart():
        Daemon(site, "postgres").stop(signal.SIGQUIT)  # no checkpoint, as in a crash
        with services.database(load_settings()):
            pass

    status, output, errors = dream_with(agent, restart)

    assert status == 0, errors
    assert json.loads(output)["status"] == "completed"
    assert outcome(agent) == expected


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


@pytest.mark.slow
def test_a_command_does_not_start_a_prefect_that_was_stopped_under_it(site, tmp_path):
    agent, expected = twins(tmp_path)
    old = agent.file.read_bytes()

    status, _, errors = dream_with(agent, lambda: Daemon(site, "prefect").stop(signal.SIGKILL))

    assert (status, "Prefect's server stopped answering" in errors) == (1, True), errors
    assert not Daemon(site, "prefect").is_running()
    assert agent.file.read_bytes() in (old, expected[0])
    assert agent.cli("dream")["status"] == "completed"
    assert outcome(agent) == expected
