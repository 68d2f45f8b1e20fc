import csv
import io
import json
import os
import sqlite3
import subprocess
import uuid
from datetime import UTC, datetime, timedelta

from support import Agent, slowwave

from slowwave import services
from slowwave.deployments.connection import prefect_connection
from slowwave.services.programs import ensure_installed
from slowwave.settings import load_settings


def dumps():
    """Of every local database, or, beside a database of one's own, of Prefect's SQLite file."""
    settings = load_settings()
    if settings.database_url:
        return {path.name: "\n".join(sqlite3.connect(path).iterdump()) for path in settings.home.glob("prefect/*.db")}
    pg_dump = ensure_installed(settings.programs_folder) / "pg_dump"
    with services.database(settings) as url:
        urls = {name: url.replace("/slowwave?", f"/{name}?") for name in ("slowwave", "prefect")}
        return {name: subprocess.check_output([pg_dump, "--dbname", url], text=True) for name, url in urls.items()}


def holders(word, agent, home):
    """The dumps, the home's folders and the workspace's files that hold the word."""
    found = {name for name, dump in dumps().items() if word in dump.lower()}
    for folder in ("cache", "services", "prefect"):
        paths = (
            path for path in (home / folder).rglob("*") if path.is_file() and path.suffix not in (".db", ".db-wal")
        )
        found |= {f"home/{folder}" for path in paths if word.encode() in path.read_bytes().lower()}
    paths = (path for path in agent.folder.rglob("*") if path.is_file())
    return found | {os.path.relpath(path, agent.folder) for path in paths if word in path.read_text().lower()}


def test_after_forget_only_the_note_holds_the_text(agent, home):
    name = "q" + "".join(chr(ord("a") + int(digit, 16)) for digit in uuid.uuid4().hex[:6])
    agent.note("2026-03-01.md", f'- Zoë {name.title()} always prefers the "north" gate.\n- Always use metric units.\n')
    agent.workspace.dream(dry_run=True)
    agent.workspace.dream()
    agent.workspace.report()
    id = agent.memory(name.title()).id
    before = holders(name, agent, home)
    assert {"home/cache", "MEMORY.md", ".slowwave-reports/2026-03-10.md"} <= before
    assert before >= dumps().keys()

    declined = slowwave("forget", id[:6], "-w", agent.folder, stdin="n\n", status=2)
    assert name.title() in declined.stderr
    assert agent.memory(id).promoted
    done = slowwave("forget", id[:6], "-w", agent.folder, stdin="y\n")

    assert "memory/2026-03-01.md:1" in done.stdout
    assert holders(name, agent, home) == {"memory/2026-03-01.md"}
    assert agent.entries() == ["Always use metric units."]


def test_a_workspace_moves_through_a_pipe_and_lists_as_csv(agent, tmp_path):
    agent.note("2026-03-01.md", "- =SUM(A1:A9) always gives the total, in €.\n")
    run = agent.run()
    other = Agent(tmp_path / "other")
    exported = slowwave("export", "-w", agent.folder).stdout
    assert "cut short" in slowwave("import", "-", "-w", other.folder, stdin=exported[:-50], status=2).stderr
    imported = slowwave("import", "-", "-w", other.folder, "--json", stdin=exported)
    assert json.loads(imported.stdout)["counts"]["memories"] == 1
    (memory,) = csv.DictReader(io.StringIO(slowwave("list", "--csv", "-w", other.folder).stdout))
    assert (memory["text"], memory["sources"]) == (f"'{agent.memories()[0].text}", "memory/2026-03-01.md:1-1")
    (record,) = csv.DictReader(io.StringIO(slowwave("runs", "--csv", "-w", other.folder).stdout))
    assert (record["id"], record["status"]) == (run.run_id, "completed")


def test_a_dream_prunes_only_its_own_workspaces_old_flow_runs(agent):
    agent.policy("[history]\nkeep_days = 30")
    with prefect_connection():
        from prefect import flow, get_client
        from prefect.client.schemas.actions import ArtifactCreate
        from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter
        from prefect.states import Completed, Pending, Scheduled

        from slowwave.scheduling.prefect.history import tag_of

        with agent.open() as dream, get_client(sync_client=True) as client:
            namesake = flow(lambda: None, name="dream")

            def earlier_run(days, tags, state):
                scheduled = Scheduled(scheduled_time=datetime.now(UTC) - timedelta(days=days))
                run = client.create_flow_run(namesake, tags=tags, state=scheduled)
                client.set_flow_run_state(run.id, state(), force=True)
                return run.id, client.create_artifact(ArtifactCreate(data="x", type="markdown", flow_run_id=run.id)).id

            ours = [tag_of(dream.session.workspace)]
            old = earlier_run(31, ours, Completed)
            kept = [
                earlier_run(29, ours, Completed),
                earlier_run(31, ours, Pending),
                earlier_run(31, ["slowwave", "slowwave:another"], Completed),
                earlier_run(31, [], Completed),
            ]
            agent.workspace.dream()
            run_ids, artifact_ids = zip(old, *kept, strict=True)
            runs = client.read_flow_runs(flow_run_filter=FlowRunFilter(id={"any_": run_ids}))
            artifacts = client.read_artifacts(artifact_filter=ArtifactFilter(id={"any_": artifact_ids}))
    assert {run.id for run in runs} == set(run_ids[1:])
    assert {artifact.id for artifact in artifacts} == set(artifact_ids[1:])
