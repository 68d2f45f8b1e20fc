"""A dry run decides what the real run would, and leaves nothing."""

import shutil
from importlib.resources import files

import pytest
from support import without_day

from slowwave.store.runs.stage import Options
from slowwave.store.schema import WORKSPACE_TABLES
from slowwave.tasks.dry_runs import cache_key


def everything(agent):
    rows = [
        agent.sql(f"SELECT t::text FROM {t} t WHERE workspace_id = %(workspace)s ORDER BY 1") for t in WORKSPACE_TABLES
    ]
    known = agent.sql("SELECT * FROM workspaces WHERE folder = %(folder)s", folder=str(agent.folder))
    return rows, known, {path: path.is_file() and path.read_bytes() for path in agent.folder.rglob("*")}


@pytest.mark.parametrize("verb", ["dream", "repair", "promote", "sweep"])
@pytest.mark.parametrize("known", [False, True])
def test_a_dry_run_equals_the_real_run_and_leaves_nothing(agent, verb, known):
    shutil.copytree(files("slowwave") / "example", agent.folder, dirs_exist_ok=True)
    agent.wait(days=70)
    if known:
        agent.run()
        (agent.folder / "memory/2026-05-11.md").unlink()
        agent.note("2026-05-04.md", "- Always stack the trays by size.\n")
        agent.wait(days=200)
    before = everything(agent)
    dry = agent.run(verb, dry_run=True)
    assert everything(agent) == before
    real = agent.run(verb)
    assert (dry.counts, dry.decisions, dry.warnings) == (real.counts, real.decisions, real.warnings)
    assert (dry.run_id, dry.dry_run) == (None, True)
    added = [without_day(line[3:]) for line in dry.diff.splitlines() if line.startswith("+- ")]
    assert len(added) == real.counts["promoted"]
    assert set(added) <= set(agent.entries())


def test_the_cache_key_follows_all_that_could_change_the_answer(agent):
    def key():
        with agent.open() as dream:
            return cache_key(dream, "dream", Options())

    (id,) = agent.create("Prices are stored in cents.")
    keys = [key()]
    agent.wait(hours=1)
    agent.workspace.list()
    agent.run(dry_run=True)
    assert key() == keys[0]
    for change in (
        lambda: agent.note("2026-03-01.md", "- The kiln cools for 12 hours.\n"),
        lambda: agent.file.write_text("Mine.\n"),
        lambda: agent.policy("[promotion]\nbudget_chars = 500"),
        lambda: agent.wait(days=1),
        lambda: agent.workspace.pin(id),
        lambda: agent.workspace.feedback(id, "helpful"),
    ):
        change()
        keys.append(key())
    assert len(set(keys)) == len(keys)


def test_a_dry_sweep_does_not_need_to_decode_the_file(agent):
    agent.file.write_bytes(b"\xff not UTF-8\n")
    assert agent.workspace.sweep(dry_run=True).status == "completed"
