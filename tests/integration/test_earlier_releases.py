"""The stores, exports and plans that earlier releases wrote open whole, and work.

Never record a release's files again to make these tests pass. If a migration renames something, teach `as_migrated`.
"""

import io
import json
import re
import shutil
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime

import psycopg
import pytest
from editing import edit, write
from pydantic_core import to_jsonable_python
from support import RELEASES, Agent, without_day

from slowwave import Workspace, services
from slowwave.settings import load_settings

RECORDED_AT = datetime(2026, 3, 11, 3, tzinfo=UTC)
INVOICES = "Invoices must always go out on the 5th."
MERGED = "Marta keeps the spare key. Ivo always delivers on Tuesdays."
PRINTER = "The printer heron listens on port 9100."
OVEN = "The oven must always be descaled in May."
# These workspaces are in a release's store as well as in an export.
RECORDED = sorted(str(path.parent.relative_to(RELEASES)) for path in RELEASES.glob("*/*/list.json"))


def as_migrated(table, row, edited):
    """Return the table and the values that a row of an earlier export should have in today's."""
    if table == "memories" and row["id"] in edited:  # A verdict becomes a cue, and a wording the text.
        row = {name: value for name, value in row.items() if name not in ("text", "cues")}
    return table, row


@contextmanager
def loaded_store(release):
    """Load a release's dump into a schema of its own, which also works for a role that cannot create databases."""
    dump, schema = (release / "store.sql").read_text(encoding="utf-8"), f"released_{uuid.uuid4().hex}"
    dumped_schema = re.search(r"CREATE SCHEMA (\w+)", dump)[1]
    Workspace.all()  # This creates the vector extension.
    with (
        services.database(load_settings()) as url,
        psycopg.connect(url, autocommit=True) as connection,
        pytest.MonkeyPatch.context() as patch,
    ):
        connection.execute(re.sub(rf"(?<=SCHEMA ){dumped_schema}\b|\b{dumped_schema}(?=\.\w)", schema, dump))
        patch.setenv(
            "SLOWWAVE_DATABASE_URL", f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3D{schema},public"
        )
        try:
            connection.execute(f"SET search_path = {schema}, public")
            yield connection
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")


class Recorded(Agent):
    """A workspace that a release recorded, with a copy of its folder if it had one."""

    def __init__(self, path, folder):
        self.files, self.now = RELEASES / path, RECORDED_AT
        self.has_folder = (self.files / "folder").exists()
        self.folder, self.file = folder if self.has_folder else self.files.name, folder / "MEMORY.md"
        if self.has_folder:
            shutil.copytree(self.files / "folder", folder)

    def entries(self):
        return [without_day(line[2:]) for line in self.workspace.context().text.splitlines() if line.startswith("- ")]

    def holds(self, piece):
        return any(piece in entry for entry in self.entries())


@pytest.fixture(params=["store", "export"])
def opened(request, environment, tmp_path, path):
    """The workspace that the test's `path` names, from the release's store and from its export."""
    agent = Recorded(path, tmp_path / "agent")
    if request.param == "store":
        with loaded_store(agent.files.parent) as connection:
            if agent.has_folder:
                moved = [str(agent.folder), agent.files.name]
                connection.execute("UPDATE workspaces SET folder = %s WHERE name = %s", moved)
            yield agent
        return
    if agent.has_folder:
        (agent.folder / ".slowwave-id").unlink(missing_ok=True)
    else:
        agent.folder = Workspace.add(f"imported-{uuid.uuid4().hex[:8]}", now=agent.now).info().name
    assert agent.workspace.import_(agent.files / "export.jsonl").warnings == []
    yield agent


def rows_of(export):
    return [(line["table"], line["row"]) for line in map(json.loads, export.splitlines()[1:-1])]


def includes(new, old):
    """Whether the new JSON value says all that the old one did. Its objects may have gained keys."""
    if isinstance(old, dict):
        return all(key in new and includes(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(includes, new, old))
    return new == old


@pytest.mark.parametrize("path", RECORDED)
def test_every_row_is_there_and_shows_as_it_did(opened):
    opened.workspace.export(export := io.BytesIO())
    now = rows_of(export.getvalue())
    earlier = rows_of((opened.files / "export.jsonl").read_bytes())
    edited = {row["memory_id"] for table, row in earlier if table == "edits"}
    for table, old in (as_migrated(*each, edited) for each in earlier):
        assert any(name == table and old.items() <= new.items() for name, new in now), (table, old)
    for verb in ("list", "lessons", "proposals", "suggestions", "context"):
        if (shown := opened.files / f"{verb}.json").exists():
            before = json.loads(shown.read_bytes())
            for change in before if verb == "suggestions" else ():
                del change["reason"]  # It is never stored, and is worded as a sentence now.
            assert includes(to_jsonable_python(getattr(opened.workspace, verb)()), before), verb


@pytest.mark.parametrize("path", ["acd4fc0/kept"])
def test_a_plan_applies_and_a_forgotten_line_stays_forgotten(opened):
    planned = [change["text"] for change in json.loads((opened.files / "plan.json").read_bytes())["changes"]]
    assert opened.workspace.apply(opened.files / "plan.json").warnings == []
    assert planned and set(planned) <= set(opened.entries())
    assert opened.run().status == "completed"
    assert not any("Locker" in memory.text for memory in opened.memories())


@pytest.mark.parametrize("path", ["b9b91d3/kept"])
def test_a_plan_brings_its_editors_answer_and_earlier_decisions_outlast_a_dream(opened):
    result = opened.workspace.apply(opened.files / "plan.json")
    assert (result.warnings, result.counts["skipped"]) == ([], 0)
    assert OVEN in opened.entries()

    opened.wait(days=1)
    assert opened.run().status == "completed"
    assert {OVEN, INVOICES, MERGED, PRINTER, "Never park the van in the back yard."} <= set(opened.entries())
    assert not any(map(opened.holds, ["Friday", "walnuts", "Labels", "flaky", "flour"]))
    assert opened.memory("Refunds").pinned
    assert not any("Locker" in memory.text for memory in opened.memories())


@pytest.mark.parametrize("path", ["b9b91d3/kept"])
def test_the_editors_run_can_be_undone(opened):
    (edited,) = [run for run in opened.workspace.runs() if run.counts.get("editor_dropped")]
    assert opened.workspace.undo(edited.id).status == "completed"
    assert all(map(opened.holds, ["Friday", "walnuts", "of the month"]))
    assert {INVOICES, MERGED}.isdisjoint(opened.entries())


@pytest.mark.parametrize("path", ["b9b91d3/kept"])
def test_earlier_wordings_stay_until_the_editor_has_written_entries_from_their_notes(opened):
    assert opened.run().status == "completed" and {INVOICES, MERGED, PRINTER} <= set(opened.entries())
    edit(opened.workspace, write("Heron: port 9100.", "9100", section="Printers"))
    assert opened.holds("Heron: port") and opened.holds("Refunds")
    assert {INVOICES, MERGED, PRINTER}.isdisjoint(opened.entries())


@pytest.mark.parametrize("path", ["b9b91d3/kept"])
@pytest.mark.parametrize("how", ["forget", "remove"])
def test_an_earlier_wording_goes_with_a_line_that_it_was_made_from(opened, how):
    if how == "forget":
        opened.workspace.forget(opened.memory("flour").id)
        opened.workspace.export(export := io.BytesIO())
        assert b"Ivo" not in export.getvalue()
    else:
        note = opened.folder / "memory/2026-03-01.md"
        note.write_text(re.sub(".*flour.*\n", "", note.read_text()))
    opened.run()
    assert not opened.holds("Ivo") and opened.memory("spare key of").status == "active"


@pytest.mark.parametrize("path", ["b9b91d3/outgrown"])
def test_a_plan_moves_its_passages(opened):
    assert opened.workspace.apply(opened.files / "plan.json").status == "completed"
    moved = "".join(passage.text for passage in opened.workspace.moved())
    assert "Checked the printer" in moved and "Checked the printer" not in opened.file.read_text()
    assert "Always answer Ines" in opened.file.read_text()


@pytest.mark.parametrize("path", ["b9b91d3/reviewed"])
def test_waiting_proposals_can_be_approved(opened):
    assert opened.holds("Friday") and INVOICES not in opened.entries()
    assert opened.workspace.review(approve_all=True).status == "completed"
    assert {INVOICES, MERGED, PRINTER} <= set(opened.entries())
    assert not opened.holds("Friday") and not opened.holds("walnuts")
    assert opened.workspace.proposals() == []


@pytest.mark.parametrize("path", ["b9b91d3/reviewed"])
def test_a_failed_page_of_proposals_is_redone_and_changes_no_entry(opened):
    before, failed = opened.entries(), opened.workspace.runs()[0]
    assert failed.status == "failed"
    assert opened.run("retry", run_id=failed.id).status == "completed"
    assert [run.status for run in opened.workspace.runs() if run.id == failed.id] == ["completed"]
    assert opened.entries() == before and opened.workspace.proposals()


@pytest.mark.parametrize("path", ["b9b91d3/failed"])
def test_each_failed_page_is_redone_by_the_stage_that_does_its_job_today(opened, tmp_path, monkeypatch):
    failed = opened.workspace.runs()[0]
    recorded = json.loads((opened.files / "runs.json").read_bytes())[0]
    numbers = {page["stage"]: page["id"] for page in recorded["failed_pages"]}

    def redo(stage):
        assert opened.run("retry", run_id=failed.id, page=numbers[stage]).status == "completed"

    redo("ingest")
    assert opened.memory("mixer").status == "active"

    opened.file.write_text(opened.file.read_text().replace("- Labels are always printed in A6.\n", ""))
    redo("edits")
    assert not opened.memory("Labels").promoted

    (leftover := opened.folder / ".MEMORY.md.0000.slowwave-tmp").touch()
    redo("tidy")
    assert not leftover.exists()

    redo("verdicts")
    redo("promote")
    assert INVOICES in opened.entries()

    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", f"cat > {tmp_path}/request")
    assert opened.run("retry", run_id=failed.id).status == "completed"
    assert "pecans" in (tmp_path / "request").read_text()
    assert [(run.status, run.failed_pages) for run in opened.workspace.runs() if run.id == failed.id] == [
        ("completed", [])
    ]


def test_a_fleet_keeps_its_queue_and_pauses_and_a_quiet_workspace_takes_new_notes(environment, tmp_path):
    with loaded_store(RELEASES / "b9b91d3") as store:
        paused = Recorded("b9b91d3/outgrown", tmp_path / "paused")
        store.execute("UPDATE workspaces SET folder = %s WHERE name = 'outgrown'", [str(paused.folder)])
        assert Workspace.status_fleet().fleet.waiting == 1
        assert [name for name in ("outgrown", "queued") if Workspace(name).health().switched_off] == ["outgrown"]
        resting = Recorded("b9b91d3/resting", tmp_path)
        resting.workspace.put_note("2026-03-11.md", "- Never deploy on a Friday.\n")
        assert resting.workspace.dream().status == "completed"
        assert resting.holds("Always lock the side gate.") and resting.holds("Never deploy on a Friday.")
