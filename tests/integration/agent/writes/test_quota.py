"""The storage quota refuses growth, and nothing else."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from slowwave import Workspace
from slowwave.errors import QuotaError

QUOTA = 20_000


@pytest.fixture
def workspace(environment):
    return Workspace.add(f"api-{uuid.uuid4().hex[:8]}", policy={"storage": {"quota_megabytes": QUOTA / 1e6}})


def creates(*numbers):
    return [
        {"action": "create", "text": f"Shelf {n} holds blue mugs.", "rationale": "test", "action_id": str(n)}
        for n in numbers
    ]


def note(*numbers):
    return "".join(f"- Drawer {number} holds the brushes for glazing.\n" for number in numbers)


def test_a_full_workspace_refuses_growth_but_can_be_read_and_emptied(workspace):
    workspace.put_note("drawers.md", note(1, 2))
    result = workspace.write(creates(*range(10)))
    assert (result.counts["created"], {failure.code for failure in result.failures}) == (2, {"quota_exceeded"})
    assert "storage.quota_megabytes" in result.failures[0].message
    assert QUOTA - 5000 < workspace.storage().used_bytes <= QUOTA
    id = result.written[0].id
    for grow in (lambda: workspace.put_note("drawers.md", note(1, 3)), lambda: workspace.reword(id, "Mugs are red.")):
        with pytest.raises(QuotaError):
            grow()
    assert workspace.note("drawers.md").text == note(1, 2)

    others = workspace.write([*creates(5, 0), {"action": "archive", "id": id, "rationale": "test"}])
    assert [written.outcome for written in others.written] == ["duplicate", "archived"]
    assert workspace.search("mugs")
    workspace.put_note("drawers.md", note(1))
    workspace.remove_note("drawers.md")
    assert workspace.write(creates(5, 6)).counts["created"] == 2


def test_concurrent_writers_share_the_quota(workspace):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: workspace.write(creates(number)), range(12)))
    assert len(workspace.list()) == 4


def test_sending_and_deleting_notes_cannot_grow_a_workspace_for_ever(workspace):
    with pytest.raises(QuotaError):
        for round in range(10):
            workspace.put_note("drawers.md", note(*range(3 * round, 3 * round + 3)))
            workspace.remove_note("drawers.md")
    assert 3 < len(workspace.list()) <= 10


def test_metadata_and_reasons_count_too(workspace):
    (written,) = workspace.write(creates(1)).written
    again = {"action": "update", "id": written.id, "rationale": "It still holds. " * 200}
    assert workspace.write([again] * 10).counts["updated"] < 6
    large = {f"key{number}": "mugs " * 200 for number in range(10)}
    assert workspace.write([again | {"rationale": "test", "metadata": large}]).failures[0].code == "quota_exceeded"


def test_a_conversation_in_a_note_counts_and_deleting_it_makes_room(workspace):
    talk = "".join(f"user: Is shelf {number} free?\nassistant: Shelf {number} holds mugs.\n" for number in range(3))
    workspace.put_note("talk.md", talk)
    assert workspace.conversations()
    assert workspace.write(creates(1)).failures[0].code == "quota_exceeded"
    workspace.remove_note("talk.md")
    assert workspace.write(creates(1)).written


def test_the_owners_own_files_do_not_count(agent):
    agent.policy(f"storage.quota_megabytes = {QUOTA / 1e6}")
    agent.note("2026-03-01.md", note(*range(10)))
    assert agent.workspace.search("brushes")
    assert agent.workspace.write(creates(*range(10))).counts["created"] == 4
