"""The machine fails under a dream. Nothing is lost, and the next dream ends as an undisturbed one does."""

import random
import subprocess
from contextlib import contextmanager, suppress

import psycopg
import pytest
import stories
from operating import eventually, own_home
from support import as_ordinary_user
from two_nights import before_the_second_night, dream_with, outcome, twins
from victims import COMMIT, FILE

from slowwave import Workspace
from slowwave.chain import ChainRun
from slowwave.errors import ServiceError
from slowwave.home import Home
from slowwave.links import DREAM
from slowwave.services.postgres import Postgres
from slowwave.store import connections
from slowwave.store.access import open_database


def test_the_folder_is_read_only(environment, tmp_path):
    agent, expected = twins(tmp_path)
    old = agent.file.read_bytes()
    agent.file.chmod(0o444)
    agent.folder.chmod(0o555)
    with agent.open(changes=True, for_run=True) as dream:
        assert dream.host and dream.editor  # They read slowwave's home, which the other user may not.
        with as_ordinary_user(agent.folder):
            result = ChainRun(dream, DREAM).walk()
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
def small_disk(folder, size="256k"):
    """Gives a function that fills it, and one that makes room again."""
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("this user may not mount a file system")

    def fill():
        with suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(2**20))

    try:
        yield fill, (folder / "ballast").unlink
    finally:
        subprocess.run(["umount", folder], check=True)


def test_the_workspaces_disk_is_full(environment, tmp_path):
    with small_disk(tmp_path) as (fill, make_room):
        agent, expected = twins(tmp_path)
        old, before = agent.file.read_bytes(), set(agent.folder.rglob("*"))
        fill()

        assert "MEMORY.md could not be written: No space left" in str(agent.run().failed_pages)

        assert (agent.file.read_bytes(), set(agent.folder.rglob("*"))) == (old, before)
        make_room()
        agent.run()
        assert outcome(agent) == expected


@pytest.mark.slow
@pytest.mark.parametrize("story", [stories.night, stories.edit, stories.fleet])
def test_the_workspaces_disk_fills_up_between_file_calls(home, tmp_path, monkeypatch, story):
    with own_home(home), small_disk(tmp_path) as (fill, make_room):
        ordeal = stories.ordeal_of(story, tmp_path, monkeypatch)

        def mend():
            make_room()
            stories.press_retry()

        went_on = [ordeal.undergo(moment, fill, mend) for moment in ordeal.moments_at(FILE)[::4]]
        assert not all(went_on)


@pytest.mark.slow
@pytest.mark.parametrize(("story", "times"), [(stories.edit, 2), (stories.writes, 1), (stories.fleet, 2)])
def test_the_databases_disk_fills_up_before_seeded_commits(home, tmp_path, monkeypatch, story, times):
    with own_home(home) as site, small_disk(Home(site).private_folder("postgres"), "160m") as (fill, make_room):

        def fill_log():
            """Until its current file ends, PostgreSQL's log needs no new room."""
            with connections.connect(Postgres(Home(site)).url()) as connection, suppress(psycopg.OperationalError):
                fill()
                for _ in range(100):
                    connection.execute("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()")
                pytest.fail("PostgreSQL never ran out of room")

        def mend():
            make_room()
            eventually(is_back)
            stories.press_retry()

        try:
            ordeal = stories.ordeal_of(story, tmp_path, monkeypatch)
            for moment in random.Random(0).sample(ordeal.moments_at(COMMIT)[::2], times):
                assert not ordeal.undergo(moment, fill_log, mend)
        finally:
            Workspace.down()


def is_back():
    with suppress(ServiceError), open_database():
        return True
    return False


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
