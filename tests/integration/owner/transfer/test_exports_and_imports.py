import csv
import io
import json
import shutil
import stat

import pytest
from support import Agent, codes

from slowwave import Workspace
from slowwave.errors import InputError, NotFoundError
from slowwave.owner.transfer import exports, tables
from slowwave.store.schema import WORKSPACE_TABLES

NOTE = """\
- Backups run at 02:00.
- Always run `make lint` before tagging.
- 周五不发布，任何人都不行。
- The "north" gate uses C:\\keys, always.
- Lift is out of order. (expires 2026-04-10)
"""


@pytest.fixture
def export(agent, tmp_path):
    agent.note("2026-03-01.md", NOTE)
    agent.note("2026-03-02.md", "- The backup runs at 02:00\n- [ ]\n")
    agent.run()
    agent.recall("- Backups run at 02:00.", path="memory/2026-03-01.md", score=1 / 3)
    agent.workspace.export(tmp_path / "export.jsonl")
    return tmp_path / "export.jsonl"


@pytest.fixture
def other(agent, tmp_path):
    return Agent(tmp_path / "other")


def copy_files(agent, other):
    shutil.copytree(agent.folder, other.folder, dirs_exist_ok=True)


def rewrite(path, table, changes):
    """Change the table's first row, and return its line number."""
    lines = [json.loads(line) for line in path.read_bytes().splitlines()]
    index = next(index for index, line in enumerate(lines) if line.get("table") == table)
    lines[index]["row"] |= changes
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return index + 1


def is_known(agent):
    return str(agent.folder) in [workspace.folder for workspace in Workspace.all()]


def test_a_round_trip_gives_the_same_rows_ranking_and_next_dream(agent, other, export):
    agent.policy("[retention]\nmax_per_run = 1")
    agent.create("The first passing thought.", "A second, idle remark.", "Something else again.", expires="2026-04-01")
    agent.wait(days=300)
    agent.run("sweep")
    assert agent.sql("SELECT 1 FROM marks WHERE workspace_id = %(workspace)s AND name = 'sweep_cursor'")
    agent.workspace.export(export)
    copy_files(agent, other)
    other.now = agent.now

    assert other.workspace.import_(export).warnings == []

    again = io.BytesIO()
    other.workspace.export(again)
    assert again.getvalue().splitlines()[1:] == export.read_bytes().splitlines()[1:]
    assert other.memories() == agent.memories()
    assert other.workspace.rank() == agent.workspace.rank()
    for each in (agent, other):
        each.wait(days=1)
        each.note("2027-01-05.md", "- Suppliers always need 10 days' notice.\n")
        each.file.write_text(each.file.read_text().replace("- Always run `make lint` before tagging.\n", ""))
    here, there = agent.run(), other.run()
    assert here.counts["archived"] and here.counts["promoted"]
    assert (there.counts, there.decisions) == (here.counts, here.decisions)
    assert other.file.read_bytes() == agent.file.read_bytes()
    assert other.memories() == agent.memories()


def test_every_table_of_a_workspace_is_exported(agent):
    found = agent.sql(
        "SELECT table_name FROM information_schema.columns "
        "WHERE column_name = 'workspace_id' AND table_schema = current_schema()"
    )
    assert {row["table_name"] for row in found} == {*WORKSPACE_TABLES, "memory_terms"}  # which an import derives


def test_an_export_is_one_snapshot(agent, export):
    class Interrupted(io.BytesIO):
        def write(self, data):
            if b'"table":"memories"' in data:
                agent.create("This was written during the export.")
            return super().write(data)

    stream = Interrupted()
    agent.workspace.export(stream)
    assert agent.memory("during the export")
    assert stream.getvalue() == export.read_bytes()


def test_the_file_is_private_and_never_half_written(agent, export, monkeypatch):
    assert stat.S_IMODE(export.stat().st_mode) == 0o600
    before, names = export.read_bytes(), sorted(export.parent.iterdir())

    def interrupt(**counts):
        raise KeyboardInterrupt

    monkeypatch.setattr(exports, "Closing", interrupt)
    with pytest.raises(KeyboardInterrupt):
        agent.workspace.export(export)
    assert (export.read_bytes(), sorted(export.parent.iterdir())) == (before, names)


def test_an_export_replaces_no_other_file(agent, export):
    before = agent.file.read_bytes()
    with pytest.raises(InputError, match="is not an export"):
        agent.workspace.export(agent.file)
    assert agent.file.read_bytes() == before


def test_a_folder_that_is_not_known_has_nothing_to_export(other):
    with pytest.raises(NotFoundError, match="Nothing is stored"):
        other.workspace.export(io.BytesIO())


def test_a_file_saved_by_an_editor_imports_alike(agent, other, export):
    export.write_bytes(b"\xef\xbb\xbf" + export.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert codes(other.workspace.import_(export)) == {"notes_missing"}
    assert other.memories() == agent.memories()


def test_a_faulty_export_is_refused_whole(other, export):
    whole = export.read_bytes()
    lines = whole.splitlines(keepends=True)
    for content, cause in [
        (b"", "not an export"),
        (b'{"action": "create"}\n', "not an export"),
        (whole.replace(b'"version":', b'"version":9', 1), "Upgrade slowwave"),
        (whole.replace(b'"salt":"', b'"salt":"../', 1), "line 1: 'salt'"),
        (b"".join(lines[:-1]), "without its closing line"),
        (whole[:-200], "cut short"),
        (b"".join(lines[:-2] + lines[-1:]), "it should have"),
        (whole + whole, "more follows"),
        (b"".join([*lines[:2], *lines[1:]]), "line 3: PostgreSQL refused the row: duplicate key"),
        (whole.replace(b'"table":"notes"', b'"table":"workspaces"'), "no table 'workspaces'"),
    ]:
        export.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            other.workspace.import_(export)
    for table, changes, cause in [
        ("sources", {"path": "memory/../../diary.md"}, "the path .* leaves the workspace"),
        ("notes", {"path": "/diary.md"}, "the path .* leaves the workspace"),
        ("memories", {"text": "Fine.\n<!-- slowwave:end -->"}, "'text' must be one line"),
        ("memories", {"workspace_id": 1}, "the table memories has no column 'workspace_id'"),
        ("memories", {"day": "soon"}, "PostgreSQL refused the row"),
        ("evidence", {"memory_id": "nobody"}, "PostgreSQL refused the row"),
        ("runs", {"counts": []}, "'counts'"),
    ]:
        export.write_bytes(whole)
        line = rewrite(export, table, changes)
        with pytest.raises(InputError, match=f"line {line}: {cause}") as refusal:
            other.workspace.import_(export)
        assert "EXAMPLE" not in str(refusal.value)
    assert not is_known(other)


def test_only_an_empty_workspace_takes_an_import(agent, other, export):
    with pytest.raises(InputError, match="is not empty"):
        agent.workspace.import_(export)
    other.run()
    other.workspace.import_(export)
    assert other.workspace.runs() == agent.workspace.runs()


def test_another_block_at_the_other_end_rejects_nothing(agent, other, export):
    copy_files(agent, other)
    other.file.write_text(agent.file.read_text().replace(f"- {agent.entries()[0]}\n", ""))
    assert codes(other.workspace.import_(export)) == {"block_differs"}
    other.run()
    assert other.entries() == agent.entries()
    assert not any(memory.pinned for memory in other.memories())


def test_no_cell_can_become_a_formula_and_frames_keep_the_text(agent):
    texts = ["=SUM(A1:A9) is the total.", "+34 is Spain's code.", "-5 degrees is too cold.", "@ana owns billing."]
    ids = agent.create(*texts, 'Totals use "sums", as in;=SUM(B1:B9)')
    stream = io.StringIO(newline="")
    tables.write_csv(tables.memory_table(agent.memories()), stream)
    cells = {row["id"]: row["text"] for row in csv.DictReader(io.StringIO(stream.getvalue()))}
    assert [cells[id] for id in ids] == [*(f"'{text}" for text in texts), 'Totals use "sums", as in;\'=SUM(B1:B9)']
    frame = agent.workspace.list_frame()
    assert list(frame.loc[ids[:4], "text"]) == texts
    assert str(frame["due_at"].dt.tz) == "UTC"


def test_frames_have_their_columns_even_without_rows(agent):
    assert agent.workspace.list_frame()["status"].empty
    assert agent.workspace.runs_frame()["promoted"].empty
    agent.note("2026-03-01.md", NOTE)
    run = agent.run()
    assert agent.workspace.runs_frame().loc[run.run_id, "promoted"] == run.counts["promoted"] > 0
