import shutil
import uuid

import pytest
from support import Agent, codes

from slowwave import Workspace

KEPT, DELETED = "The owner is allergic to walnuts.", "Invoices always go out on the 5th."


@pytest.fixture
def settled(agent):
    """A workspace whose owner has deleted one of its two entries."""
    agent.note("2026-03-01.md", f"- {KEPT}\n- {DELETED}\n")
    agent.run("promote")
    for text in (KEPT, DELETED):
        agent.workspace.pin(agent.memory(text).id)
    agent.run()
    agent.file.write_text(agent.file.read_text().replace(f"- {DELETED}\n", ""))
    agent.run()
    assert agent.entries() == [KEPT]
    return agent


def relocated(agent, name, how=shutil.move):
    other = Agent(agent.folder.with_name(name))
    shutil.rmtree(other.folder)
    how(agent.folder, other.folder)
    return other


def copy_and_delete(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    shutil.rmtree(source)


def folders_below(path):
    return sorted(info.folder for info in Workspace.all() if (info.folder or "").startswith(f"{path}/"))


@pytest.mark.parametrize("how", [shutil.move, copy_and_delete])
def test_a_moved_folder_is_the_same_workspace(settled, how, tmp_path):
    name, ids = settled.workspace.info().name, [memory.id for memory in settled.memories()]
    moved = relocated(settled, "moved", how)
    assert (moved.run().workspace, moved.entries()) == (name, [KEPT])
    assert [memory.id for memory in moved.memories()] == ids
    assert folders_below(tmp_path) == [str(moved.folder)]
    assert Workspace(name, now=moved.now).status().workspaces[0].warnings == []


def test_looking_at_a_moved_folder_changes_nothing(settled, tmp_path):
    moved = relocated(settled, "moved")
    assert (len(moved.memories()), moved.run(dry_run=True).diff) == (2, "")
    assert folders_below(tmp_path) == [str(settled.folder)]


def test_a_copy_is_told_apart_even_once_the_original_has_moved(settled):
    settled.create("Labels are printed in A6.")
    name = settled.workspace.info().name
    copy = relocated(settled, "copy", shutil.copytree)
    assert copy.run().workspace != name
    assert (len(copy.memories()), len(settled.memories())) == (2, 3)
    copy_name = copy.workspace.info().name
    assert relocated(settled, "moved").run().workspace == name
    assert relocated(copy, "moved copy").run().workspace == copy_name


@pytest.mark.parametrize("filled_first", [False, True])
def test_a_new_folder_in_the_earlier_place_starts_afresh(settled, filled_first):
    name = settled.workspace.info().name
    moved = relocated(settled, "moved")
    if filled_first:
        settled.folder.mkdir()
    assert moved.run().workspace == name
    newcomer = Agent(settled.folder)
    newcomer.create("Labels are printed in A6.")
    assert (len(newcomer.memories()), len(moved.memories())) == (1, 2)


def test_an_id_from_another_store_is_left_as_it_is(agent):
    file = agent.folder / ".slowwave-id"
    file.write_bytes(content := f"\ufeff{uuid.uuid4().hex}\r\n".encode())
    name = agent.run().workspace
    assert file.read_bytes() == content
    assert relocated(agent, "moved").run().workspace == name


@pytest.mark.parametrize("linked", [False, True])
def test_the_id_replaces_nothing_that_someone_else_wrote(agent, tmp_path, linked):
    file = agent.folder / ".slowwave-id"
    if linked:
        file.symlink_to(tmp_path / "diary.txt")
    file.write_text(content := "" if linked else "Mine.")
    assert (codes(agent.run()), file.read_text()) == ({"folder_unlabelled"}, content)


def test_a_folder_that_cannot_take_an_id_still_works(agent):
    (agent.folder / ".slowwave-id").mkdir()
    agent.note("2026-03-01.md", f"- {KEPT}\n")
    assert codes(agent.workspace.search("walnuts")) == set()
    result = agent.run()
    assert (result.status, codes(result)) == ("completed", {"folder_unlabelled"})
