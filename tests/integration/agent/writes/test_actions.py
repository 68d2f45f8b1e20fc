"""Create, update, merge and archive."""

import uuid

import pytest
from support import codes

from slowwave import InputError, Workspace
from slowwave.errors import NotFoundError
from slowwave.store import workspaces
from slowwave.store.access import open_database

KILN, PRICES = "The kiln cools for 12 hours.", "Prices are stored in cents."


def write(agent, action, **fields):
    return agent.workspace.write([{"action": action, "rationale": "test", **fields}])


def failure_of(result):
    (failure,) = result.failures
    return failure.code


def test_a_workspace_without_a_folder_holds_what_is_written(environment):
    name = f"api-{uuid.uuid4().hex[:8]}"
    workspace = Workspace.add(name)
    workspace.write([{"action": "create", "text": KILN, "confidence": 0.9, "rationale": "asked twice"}])
    assert [(m.text, m.confidence, m.status) for m in Workspace(name).list()] == [(KILN, 0.9, "active")]
    assert [m.chosen for m in workspace.rank()] == [True]
    workspace.remove()
    assert name not in [known.name for known in Workspace.all()]


def test_adding_a_known_folder_keeps_its_memories_and_a_name_is_not_taken_twice(agent, tmp_path):
    name = f"agent-{uuid.uuid4().hex[:8]}"
    agent.create(KILN)
    assert not agent.workspace.info().scheduled
    added = Workspace.add(name, agent.folder)
    assert (added.info().scheduled, len(added.list())) == (True, 1)
    for other in (tmp_path, None):
        with pytest.raises(InputError, match="another folder"):
            Workspace.add(name, other)
    added.remove()
    assert agent.memories() == []


def test_each_failing_action_is_reported_by_line_and_the_others_commit(agent):
    create = {"action": "create", "rationale": "test"}
    actions = [
        {**create, "text": KILN},
        {**create, "text": "- [ ]"},
        {**create, "text": "The database refuses this one."},
        {**create, "text": "API key: sk-EXAMPLE0123456789abcdefghij"},
        {"action": "create", "text": "No rationale."},
        {**create, "text": "Misspelt.", "confidance": 1},
        {"action": "merge", "ids": ["nobody", "nothing"], "text": "Merged.", "rationale": "test"},
        {**create, "text": PRICES},
    ]
    agent.run("repair")
    with agent.fault("memories", "NEW.text LIKE 'The database%'"):
        result = agent.workspace.write(actions)
    expected = ["placeholder", "database", "secret", "malformed", "malformed", "not_found"]
    assert [(failure.line, failure.code) for failure in result.failures] == list(enumerate(expected, 2))
    assert "'confidence'" in result.failures[4].message
    assert {memory.text for memory in agent.memories()} == {KILN, PRICES}


def test_a_merge_that_fails_half_way_rolls_back(agent):
    ids = agent.create(KILN, PRICES)
    before = agent.memories()
    with agent.fault("lifecycle", "NEW.reason = 'merged'"):
        assert failure_of(write(agent, "merge", ids=ids, text="Both at once.")) == "database"
    assert agent.memories() == before


def test_a_redelivered_action_is_harmless(agent):
    (id,) = agent.create(KILN, action_id="first")
    update = {"action": "update", "id": id, "text": PRICES, "rationale": "test", "action_id": "second"}
    agent.workspace.write([update])
    before = agent.memories()
    again = agent.workspace.write(
        [{"action": "create", "text": KILN, "rationale": "test", "action_id": "first"}, update]
    )
    assert [(written.outcome, written.id) for written in again.written] == [("duplicate", id)] * 2
    assert agent.memories() == before


def test_the_same_text_is_one_memory_even_within_a_batch(agent):
    assert len(set(agent.create(KILN, PRICES, KILN.lower()) + agent.create(KILN))) == len(agent.memories()) == 2


def test_an_update_keeps_the_evidence_and_the_earlier_text_as_a_protected_version(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n")
    agent.recall(KILN)
    agent.run()
    earlier = agent.memory("kiln")
    assert failure_of(write(agent, "update", id=earlier.id, text="x y", expected_revision=1)) == "conflict"
    write(agent, "update", id=earlier.id, text=KILN.replace("12", "14"), expected_revision=earlier.revision)
    assert agent.entries() == [KILN.replace("12", "14")]
    agent.note("2026-03-02.md", f"- {KILN}\n")
    agent.run()
    current, version = agent.memory("14 hours"), agent.memory("12 hours")
    assert (current.id, current.recalls, current.promoted) == (earlier.id, 1, True)
    assert (version.status, version.protected, version.successor_id, version.recalls) == (
        "archived",
        True,
        current.id,
        0,
    )


def test_a_merge_archives_its_inputs_keeps_the_lineage_and_inherits_no_evidence(agent):
    ids = agent.create(KILN, "The kiln heats for 6 hours.")
    agent.recall(KILN)
    (merged,) = write(agent, "merge", ids=ids, text="The kiln heats for 6 hours and cools for 12.").written
    assert [(agent.memory(id).reason, agent.memory(id).successor_id) for id in ids] == [("merged", merged.id)] * 2
    assert (agent.memory(merged.id).recalls, agent.memory(ids[0]).recalls) == (0, 1)


def test_an_upsert_keeps_evidence_and_revives_only_what_went_stale(agent):
    agent.create(KILN, id="kiln")
    agent.recall(KILN)
    agent.wait(days=700)
    agent.run("sweep")
    agent.create(KILN, id="kiln", confidence=0.5)
    assert [(m.status, m.recalls, m.confidence) for m in agent.memories()] == [("active", 1, 0.5)]


def test_no_write_or_note_lifts_a_protected_archive(agent):
    agent.create(KILN, id="kiln")
    (other,) = agent.create(PRICES)
    write(agent, "archive", id="kiln")
    attempts = [
        write(agent, "create", id="kiln", text="The kiln cools for 10 hours."),
        write(agent, "create", text=KILN),
        write(agent, "create", id="another", text=KILN),
        write(agent, "update", id=other, text=KILN),
        write(agent, "merge", ids=["kiln", other], text="Both at once."),
    ]
    assert {failure_of(attempt) for attempt in attempts} == {"protected"}
    agent.note("2026-03-09.md", f"- {KILN}\n")
    agent.run()
    assert [(m.id, m.status) for m in agent.memories() if "kiln" in m.text] == [("kiln", "archived")]


def test_a_create_may_cite_note_lines_and_still_never_dangles(agent):
    note = agent.note("2026-03-01.md", "## Todo\n-\n\nWe found that the kiln is too hot to open before noon.\n")

    def citing(line, path="memory/2026-03-01.md"):
        return write(agent, "create", text=KILN, sources=[{"path": path, "start_line": line, "end_line": line}])

    assert {failure_of(r) for r in (citing(2), citing(9), citing(1, "../secrets.md"))} == {"source_not_found"}
    citing(4)
    assert [source.start_line for source in agent.memory(KILN).sources] == [4]
    note.unlink()
    agent.run("repair")
    assert agent.memory(KILN).status == "active"


def test_an_unparsable_expiry_keeps_the_memory_and_warns(agent):
    result = write(agent, "create", text="The lift is out of order.", expires="next week")
    assert (codes(result), agent.memory("lift").expires) == ({"bad_expiry"}, None)


@pytest.mark.parametrize("day", ["2026/12/01", "2026.12.01"])
def test_an_expiry_may_have_the_separators_that_a_note_allows(agent, day):
    write(agent, "create", text="The lift is out of order.", expires=day)
    assert str(agent.memory("lift").expires) == "2026-12-01"


def test_a_write_that_races_the_deletion_of_its_workspace_is_told_so(agent):
    agent.create("Backups run every night.")

    def actions():
        with open_database() as connection:
            workspaces.remove(connection, workspaces.find(connection, agent.folder))
        yield {"action": "create", "text": "The kiln cools for ten hours.", "rationale": "test"}

    with pytest.raises(NotFoundError, match="deleted meanwhile"):
        agent.workspace.write(actions())
