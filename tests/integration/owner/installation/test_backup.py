import shutil
from zipfile import ZipFile

import pytest
from operating import own_home
from support import Agent, codes

from slowwave import InputError, Workspace
from slowwave.owner.transfer import roster

WALNUTS = "The owner is allergic to walnuts."


@pytest.fixture(scope="module")
def site(home):
    with own_home(home):
        yield


@pytest.fixture(autouse=True)
def no_workspaces(site):
    lose_the_store()


def lose_the_store():
    for workspace in roster.all_known():
        roster.remove(workspace, lambda *_: None)


def dreamt(folder):
    agent = Agent(folder)
    agent.note("2026-03-01.md", f"- {WALNUTS}\n")
    agent.run()
    return agent


def state():
    return [(each, Workspace(each.name).list(), Workspace(each.name).health().switched_off) for each in Workspace.all()]


def test_every_workspace_comes_back_with_its_schedule_and_a_lost_folder_with_its_files(tmp_path):
    lost, kept = dreamt(tmp_path / "lost"), dreamt(tmp_path / "kept")
    Workspace.add("lost", lost.folder).pause()
    alice = Workspace.add("alice", policy={"timezone": "Asia/Tokyo"})
    alice.write([{"action": "create", "text": "Alice keeps bees.", "rationale": "test"}])
    before, memory_file = state(), lost.file.read_bytes()
    file = tmp_path / "all.zip"
    assert not Workspace.backup(file).warnings
    assert file.stat().st_mode & 0o077 == 0

    lose_the_store()
    shutil.rmtree(lost.folder)
    edited = kept.note("2026-03-01.md", f"- {WALNUTS}\n- Written after the backup.\n")
    assert not Workspace.restore_backup(file).warnings

    assert state() == before and len(before) == 3
    assert (lost.file.read_bytes(), alice.policy()["timezone"]) == (memory_file, "Asia/Tokyo")
    assert "after the backup" in edited.read_text()
    assert not codes(lost.run()) and lost.entries() == [WALNUTS]

    again = Workspace.restore_backup(file)
    assert (again.workspaces, [warning.code for warning in again.warnings]) == ([], ["not_restored"] * 3)


def test_notes_come_back_to_a_folder_that_the_host_has_made_anew_but_not_beside_surviving_ones(tmp_path):
    fresh, pruned = dreamt(tmp_path / "fresh"), dreamt(tmp_path / "pruned")
    deleted = pruned.note("2026-03-02.md", "- The shop closes at noon on Saturdays.\n")
    pruned.run()
    file = Workspace.backup(tmp_path / "all.zip").file
    lose_the_store()
    shutil.rmtree(fresh.folder / "memory")
    fresh.file.write_text("# The host's template\n")
    deleted.unlink()

    (missing,) = [warning for warning in Workspace.restore_backup(file).warnings if warning.code == "notes_missing"]

    assert WALNUTS in (fresh.folder / "memory/2026-03-01.md").read_text()
    assert fresh.file.read_text() == "# The host's template\n"
    assert not deleted.exists() and "The backup has them in 1/files/" in missing.message


def test_a_broken_policy_or_a_missing_folder_keeps_no_memory_out_of_the_backup(tmp_path):
    dreamt(tmp_path / "broken").policy("nonsense =")
    shutil.rmtree(dreamt(tmp_path / "unmounted").folder)
    result = Workspace.backup(tmp_path / "all.zip")
    assert [warning.code for warning in result.warnings] == ["files_not_backed_up"] * 2
    with ZipFile(result.file) as archive:
        assert all(b"walnuts" in archive.read(f"{number}/export.jsonl") for number in (0, 1))


def test_another_file_is_neither_overwritten_nor_restored(tmp_path):
    (mine := tmp_path / "mine.zip").write_text("my own")
    with pytest.raises(InputError, match="is not a backup"):
        Workspace.backup(mine)
    with pytest.raises(InputError, match="`slowwave backup` wrote"):
        Workspace.restore_backup(mine)
    assert mine.read_text() == "my own"
