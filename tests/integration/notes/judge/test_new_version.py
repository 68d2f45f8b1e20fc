"""The first dream of a new judge, on a workspace that an earlier release filled and its owner edited."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import RELEASES

from slowwave.notes.judge.weights import BUCKETS, load_weights
from tests.support import codes

EDITED = RELEASES / "acd4fc0" / "edited"
JUNK = {"Why: It drives the revenue goal.", "Search now works."}
PINNED = "Hero image: `hero-3.png`"
REWORDED = "Rules for the kiln: always log the cone and the hours"


@pytest.fixture
def upgraded(agent):
    shutil.copytree(EDITED / "folder", agent.folder, dirs_exist_ok=True)
    agent.workspace.import_(EDITED / "export.jsonl")
    assert set(agent.entries()) >= JUNK
    return agent


def test_junk_leaves_with_a_reason_and_what_the_owner_decided_stands(upgraded):
    result = upgraded.run()
    (told,) = (warning.message for warning in result.warnings if warning.code == "judge_changed")
    assert f"slowwave undo {result.run_id}" in told
    entries, file = set(upgraded.entries()), upgraded.file.read_text()
    assert JUNK.isdisjoint(entries)
    assert {REWORDED, "The side gate locks at dusk."} <= entries and PINNED in file
    assert "Labels" not in file and "200 degrees" not in file
    assert not any("Brume" in memory.text or "locker" in memory.text for memory in upgraded.memories())
    assert {lesson.kind for lesson in upgraded.workspace.lessons()} == {"rejected", "pinned"}

    upgraded.wait(days=1)
    assert codes(upgraded.run()) == set()
    assert upgraded.file.read_text() == file


def test_undo_puts_the_file_back(upgraded):
    before = upgraded.file.read_bytes()
    upgraded.workspace.undo(upgraded.run().run_id)
    assert upgraded.file.read_bytes() == before


def test_other_weights_judge_unchanged_notes_again(agent, tmp_path, monkeypatch):
    agent.note("2026-03-01.md", "- The side gate locks at dusk.\n")
    agent.run()
    assert agent.entries()
    replace(load_weights(), line=np.full(BUCKETS, -0.1)).save(tmp_path / "stern.npz")
    monkeypatch.setenv("SLOWWAVE_JUDGE_WEIGHTS", str(tmp_path / "stern.npz"))
    agent.wait(days=1)
    assert "judge_changed" in codes(agent.run())
    assert agent.entries() == []
