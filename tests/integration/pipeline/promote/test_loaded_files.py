"""What the host loads beside the memory file counts as known, and is no note."""

import json
import re

import pytest
from support import Agent

from slowwave.hosts.registry import LOADED_FILES

KNOWN = "- Ines always wants answers in Portuguese.\n- Never deploy on a Friday.\n"
NOTE = "- Ines always wants answers in English.\n- Never deploy on a Friday.\n"


def contradictions(result):
    return [warning.message for warning in result.warnings if warning.code == "hand_written_outdated"]


@pytest.mark.parametrize("name", LOADED_FILES)
def test_a_loaded_file_is_not_repeated_and_the_owner_hears_of_a_contradiction(agent, name):
    agent.policy('[notes]\nfolder = "."')
    (agent.folder / name).write_text(KNOWN)
    agent.note("2026-03-01.md", NOTE)
    (warning,) = contradictions(agent.run())
    assert f'{name} says "Ines always wants answers in Portuguese."' in warning
    assert agent.entries() == ["Ines always wants answers in English."]
    assert not any("Portuguese" in memory.text for memory in agent.memories())


def test_the_instructions_of_a_claude_code_project_count_as_loaded(environment, tmp_path, monkeypatch):
    project, config = tmp_path / "shop", tmp_path / "config"
    (project / ".git").mkdir(parents=True)
    (project / "CLAUDE.md").write_text(KNOWN)
    agent = Agent(config / "projects" / re.sub("[^a-zA-Z0-9]", "-", str(project)) / "memory")
    (agent.folder / "memory").rmdir()
    (config / ".claude.json").write_text(json.dumps({"projects": {str(project): {"hasTrustDialogAccepted": True}}}))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(config))
    agent.file.write_text("- [Habits](habits.md)\n")
    (agent.folder / "habits.md").write_text(NOTE)
    (warning,) = contradictions(agent.run())
    assert warning.startswith(f"{project / 'CLAUDE.md'} says")
