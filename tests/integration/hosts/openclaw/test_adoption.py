import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import FIXTURES, codes

from slowwave import files
from slowwave.errors import BusyError, ConflictError
from slowwave.store.schema import WORKSPACE_TABLES
from slowwave.store.store import Lock

SAMPLES = FIXTURES / "openclaw"
OWN = "# Memory\n\n- Use metric units.\n"
KILN = "The kiln must cool for 12 hours before anyone opens it."
GLAZE = "Marta is allergic to cobalt glaze."
JUNK = "Upload is at 38% and crawling, should be done by tonight"


def promote(agent, *texts):
    entries = "".join(
        f"<!-- openclaw-memory-promotion:memory:memory/2026-03-01.md:{line}:{line} -->\n"
        f"- {text} [score=0.827 recalls=0 avg=0.620 source=memory/2026-03-01.md:{line}-{line}]\n"
        for line, text in enumerate(texts, 1)
    )
    agent.file.write_text(f"{OWN}\n## Promoted From Short-Term Memory (2026-03-05)\n\n{entries}", encoding="utf-8")
    return agent.file.read_bytes()


@pytest.mark.parametrize(("release", "count"), [("2026.6.1", 4), ("2026.9.6", 3)])
def test_a_sample_is_adopted_as_its_dry_run_showed(agent, release, count):
    shutil.copytree(SAMPLES / release / "2-promoted" / "workspace", agent.folder, dirs_exist_ok=True)
    agent.now = datetime(2026, 6, 16, tzinfo=UTC)
    before = agent.file.read_text(encoding="utf-8")
    dry = agent.workspace.adopt(dry_run=True)
    assert (agent.file.read_text(encoding="utf-8"), agent.memories()) == (before, [])
    assert not Path(dry.earlier_file).exists()
    result = agent.workspace.adopt(digest=dry.digest)
    after = agent.file.read_text(encoding="utf-8")
    assert (result.diff, result.characters_freed) == (dry.diff, len(before) - len(after))
    assert Path(result.earlier_file).read_text(encoding="utf-8") == before
    assert after.startswith(before.partition("## Promoted")[0])
    assert "openclaw" not in after and "score=" not in after
    assert result.counts["adopted"] == len(agent.entries()) == count
    assert agent.memory("irrigation router").sources
    assert agent.workspace.adopt().earlier_file is None


def test_facts_outlive_their_notes_and_junk_is_archived(agent):
    agent.note("2026-03-01.md", f"## Studio\n\n- {KILN}\n- {JUNK}\n")
    chunk = "# 2026-03-01 ## Suppliers - Clay is always ordered from Brightwell. - Invoices are due in 30 days."
    promote(agent, f"Studio: {KILN}", GLAZE, GLAZE, JUNK, "-", "assistant: Adding lemons.", chunk)
    result = agent.workspace.adopt()
    assert [entry.outcome for entry in result.entries] == [*["adopted"] * 3, *["junk"] * 3, "adopted"]
    agent.wait(days=45)
    agent.run()
    assert agent.memory("kiln").sources
    assert all(agent.memory(word).promoted for word in ("kiln", "cobalt", "Brightwell", "Invoices"))
    assert [agent.memory(word).reason for word in ("Upload", "lemons")] == ["junk", "junk"]


def test_words_added_to_an_entry_are_not_lost(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n")
    promote(agent, f"{KILN} The small kiln always needs 20.")
    agent.workspace.adopt()
    assert agent.memory("always needs 20").status == "active"


def test_earlier_decisions_stand(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n- {JUNK}\n- {GLAZE}\n")
    agent.run("repair")
    agent.workspace.archive(agent.memory("kiln").id)
    agent.workspace.pin(agent.memory("Upload").id)
    agent.workspace.forget(agent.memory("cobalt").id)
    promote(agent, KILN, JUNK, f"Studio: {GLAZE}")
    assert [entry.outcome for entry in agent.workspace.adopt().entries] == ["retired", "adopted", "forgotten"]
    assert not [memory for memory in agent.memories() if "cobalt" in memory.text]


def test_a_secret_is_kept_only_in_the_earlier_file(agent):
    promote(agent, "Printer admin password: EXAMPLE-not-real-123", GLAZE)
    result = agent.workspace.adopt()
    rows = [agent.sql(f"SELECT * FROM {table} WHERE workspace_id = %(workspace)s") for table in WORKSPACE_TABLES]
    assert "EXAMPLE-not-real" not in f"{rows} {result} {agent.file.read_text()}"
    assert "EXAMPLE-not-real" in Path(result.earlier_file).read_text()
    assert "secret_not_adopted" in codes(result)


def test_the_budget_warning_names_adopt_and_adopt_keeps_the_budget(agent):
    agent.policy("[promotion]\nbudget_chars = 150")
    promote(agent, KILN, GLAZE)
    assert any("slowwave adopt" in warning.message for warning in agent.run().warnings)
    agent.workspace.adopt()
    assert len(agent.entries()) == 1
    assert len(agent.file.read_text()) <= 150
    assert [memory.status for memory in agent.memories()] == ["active", "active"]


def test_entries_move_to_another_target(agent):
    agent.policy('[promotion]\ntarget = "AGENTS.md"')
    promote(agent, GLAZE)
    agent.workspace.adopt()
    assert agent.file.read_text() == OWN
    assert f"- {GLAZE}\n" in (agent.folder / "AGENTS.md").read_text()


def test_it_stops_for_an_edit_since_the_diff_and_for_another_run(agent):
    promote(agent, GLAZE)
    dry = agent.workspace.adopt(dry_run=True)
    edited = promote(agent, GLAZE, KILN)
    with pytest.raises(ConflictError):
        agent.workspace.adopt(digest=dry.digest)
    with agent.open(for_run=True) as other, other.store.holding(Lock.RUN), pytest.raises(BusyError):
        agent.workspace.adopt()
    assert (agent.file.read_bytes(), agent.memories()) == (edited, [])


@pytest.mark.parametrize("writes", range(3))
def test_an_interruption_before_any_write_loses_nothing(agent, monkeypatch, writes):
    before, write_file, written = promote(agent, GLAZE, JUNK), files.write_file, []

    def write_or_die(path, content, *, replacing):
        if len(written) == writes:
            raise KeyboardInterrupt
        written.append(path)
        write_file(path, content, replacing=replacing)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "write_file", write_or_die)
        agent.workspace.adopt()
    agent.workspace.adopt()
    agent.run()
    assert (agent.entries(), len(agent.memories())) == ([GLAZE], 2)
    assert [path.read_bytes() for path in agent.folder.glob("MEMORY.md.before-adopt-*")] == [before]
