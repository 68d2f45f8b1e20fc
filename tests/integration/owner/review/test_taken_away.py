"""What the owner takes away goes. A file that merely vanishes may be a fault, and its entries stay."""

import uuid

import pytest
from editing import edit, write

from slowwave import Workspace
from slowwave.dream import open_dream
from slowwave.owner.health.schedule import Pauses, save_pauses

PRIVATE = "Never let the cat into the landlord's garden."
PUBLIC = "Never deploy on a Friday."


def found(workspace):
    return [memory.text for memory in workspace.search("landlord cat", record=False)]


@pytest.mark.parametrize("review", ["false", "true"])
@pytest.mark.parametrize("edited", [False, True])
def test_an_excluded_note_leaves_the_file_and_search_and_a_vanished_one_stays(agent, edited, review):
    agent.note("private/me.md", f"- {PRIVATE}\n")
    public = agent.note("2026-03-01.md", f"- {PUBLIC}\n")
    if edited:
        edit(agent.workspace, write(PRIVATE, PRIVATE), write(PUBLIC, PUBLIC))
    agent.run()
    assert PRIVATE in agent.entries() and PRIVATE in found(agent.workspace)
    public.unlink()
    agent.policy(f'review = {review}\n[notes]\nexclude = ["private"]')
    agent.workspace.undo(agent.run().run_id)
    assert agent.entries() == [PUBLIC] and PRIVATE not in found(agent.workspace)


@pytest.mark.parametrize("edited", [False, True])
def test_a_note_removed_through_the_api_leaves_the_context_and_search_at_once(environment, edited):
    workspace = Workspace.add(f"user-{uuid.uuid4().hex}")
    try:
        workspace.put_note("me.md", f"- {PRIVATE}\n")
        if edited:
            edit(workspace, write(PRIVATE, PRIVATE))
        else:
            workspace.give_verdict("keep", [workspace.list()[0].id])
        assert PRIVATE in workspace.context().text
        workspace.remove_note("me.md")
        assert (workspace.context().text, found(workspace)) == ("", [])
    finally:
        workspace.remove()


def test_a_former_target_loses_the_block_and_keeps_what_the_owner_wrote(full):
    entries = full.entries()
    full.file.write_text("# Mine\n" + full.file.read_text().replace("<!-- slowwave:end", "- Typed.\n<!-- slowwave:end"))
    full.policy('[promotion]\ntarget = "CLAUDE.md"')
    full.run()
    assert full.file.read_text() == "# Mine\n- Typed.\n"
    assert all(entry in (full.folder / "CLAUDE.md").read_text() for entry in entries)


def test_dreaming_for_all_leaves_out_a_paused_workspace(environment, monkeypatch):
    monkeypatch.setattr("slowwave.deployments.calls.refresh_pauses", lambda among: [])
    monkeypatch.setattr("slowwave.deployments.calls.dream_each", lambda added, **_: [each.name for each in added])
    names = paused, awake = [f"user-{uuid.uuid4().hex}" for _ in range(2)]
    workspaces = [Workspace.add(name) for name in names]
    with open_dream(paused) as dream:
        save_pauses(dream.store, Pauses(switched_off=True))
    dreamt = Workspace.dream_all()
    for workspace in workspaces:
        workspace.remove()
    assert awake in dreamt and paused not in dreamt
