"""What earlier releases wrote must open whole. Never make a release's files again to get these to pass."""

import io
import json
import re
import shutil
import uuid

import psycopg
import pytest
from support import FIXTURES

from slowwave.owner.review.plan import read_plan

RELEASES = sorted(path.parent for path in FIXTURES.glob("formats/*/export.jsonl"))

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def assert_opens_whole(agent, release):
    stream = io.BytesIO()
    agent.workspace.export(stream)
    kept, now = ([json.loads(line) for line in c.splitlines()[1:-1]] for c in (export_of(release), stream.getvalue()))
    for old in kept:
        assert any(new["table"] == old["table"] and old["row"].items() <= new["row"].items() for new in now), old
    listed = json.loads((release / "list.json").read_bytes())
    for old, new in zip(listed, agent.memories(), strict=True):
        assert old.items() <= new.model_dump(mode="json").items()

    agent.wait(days=1)
    planned = [change.text for change in read_plan(release / "plan.json").changes]
    assert agent.workspace.apply(release / "plan.json").warnings == []
    assert planned and set(planned) <= set(agent.entries())
    assert agent.run().status == "completed"
    assert not any("Locker" in memory.text for memory in agent.memories())


def export_of(release):
    return (release / "export.jsonl").read_bytes()


def test_an_export_and_a_plan_open_whole(agent, release):
    shutil.copytree(release / "workspace", agent.folder, dirs_exist_ok=True)
    assert agent.workspace.import_(release / "export.jsonl").warnings == []
    assert_opens_whole(agent, release)


def test_a_database_dump_opens_whole(agent, release, monkeypatch):
    """In a schema of its own, which a role that cannot make databases can do too."""
    shutil.copytree(release / "workspace", agent.folder, dirs_exist_ok=True)
    schema = f"kept_{uuid.uuid4().hex}"
    dump = re.sub(r"(?<=SCHEMA )kept\b|\bkept(?=\.)", schema, (release / "database.sql").read_text(encoding="utf-8"))
    with agent.open() as dream, psycopg.connect(dream.store.url, autocommit=True) as connection:
        connection.execute(dump)
        try:
            connection.execute(f"UPDATE {schema}.workspaces SET folder = %s", [str(agent.folder)])
            options = f"{'&' if '?' in dream.store.url else '?'}options=-csearch_path%3D{schema},public"
            monkeypatch.setenv("SLOWWAVE_DATABASE_URL", dream.store.url + options)
            assert_opens_whole(agent, release)
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")
