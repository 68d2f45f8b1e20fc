"""The machine fails under a dream. Nothing is lost, and the next dream ends as an undisturbed one does."""

import os
import subprocess
from contextlib import contextmanager, suppress

import pytest
from support import as_ordinary_user
from two_nights import before_the_second_night, dream_with, outcome, twins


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
