"""What search derives from the memories: their terms, and a large workspace's own tables."""

import re

import pytest
from support import Agent

from slowwave.agent.search.scope import Scope
from slowwave.agent.search.vectors import ByMeaning
from slowwave.store import search_index
from slowwave.store.store import Store

FACTS = [
    "Marta is allergic to peanuts.",
    "The van is serviced every May.",
    "Backups run at 02:00 on nas-01.lan.",
    "The kiln cools for twelve hours.",
    "Invoices go out on Fridays.",
]


@pytest.fixture
def large(agent, monkeypatch):
    monkeypatch.setattr(search_index, "EXACT_UP_TO", 3)
    agent.create(*FACTS)
    return agent


def tables(agent, kind="vectors"):
    with agent.open() as dream:
        return dream.store.column(search_index.SQL["tables"], kind=kind)


def assert_in_step(agent):
    (table,) = tables(agent)
    own = "FROM memories WHERE workspace_id = %(workspace)s"
    assert agent.sql(f"SELECT id, embedding::text FROM {table} ORDER BY id") == agent.sql(
        f"SELECT id, embedding::halfvec::text {own} AND embedding IS NOT NULL ORDER BY id"
    )
    indexed = "FROM memory_terms WHERE workspace_id = %(workspace)s"
    words = agent.sql(f"SELECT term, memory_id {indexed.replace('terms', 'terms, unnest(terms) term')}")
    derived = agent.sql(f"SELECT unnest(search_terms(workspace_id, text)), id {own}")
    assert as_set(row for row in words if not re.search(r" (\d{4}|-)(-\d\d)+$", row["term"])) == as_set(
        derived
    )  # but days
    (table,) = tables(agent, "terms")
    stored = agent.sql(f"SELECT term, length, memory_id FROM {table}")
    assert as_set(stored) == as_set(agent.sql(f"SELECT unnest(terms), length, memory_id {indexed}"))


def as_set(rows):
    return {tuple(row.values()) for row in rows}


def test_only_a_real_run_of_a_large_workspace_builds_an_index(large, tmp_path):
    small = Agent(tmp_path / "small")
    small.create(*FACTS[:3])
    small.run()
    large.run(dry_run=True)
    scanned = large.workspace.search("the van in May", limit=2)
    assert tables(small) == tables(large) == []
    large.run()
    found = large.workspace.search("the van in May", limit=2)
    assert {m.id: m.score for m in found} == pytest.approx({m.id: m.score for m in scanned}, abs=0.001)
    large.workspace.archive(large.memory("kiln").id)
    with large.open() as dream:
        half = ByMeaning(
            Scope(dream.store, dream.session.today), dream.embedder.models[0], dream.embedder.embed(["car"])[0]
        )
        assert half.from_index(5) == half.from_scan(5) != []


def test_both_follow_every_change_and_go_with_the_workspace(large, tmp_path):
    large.run()
    van = large.memory("van").id
    large.create("The gate-1 camera is gate-1.")  # has a term twice
    large.workspace.write([{"action": "update", "id": van, "text": "The bus is washed in June.", "rationale": "-"}])
    large.run(dry_run=True)
    assert_in_step(large)
    large.run()
    large.workspace.forget(large.memory("peanuts").id)
    assert_in_step(large)

    large.workspace.export(tmp_path / "export.jsonl")
    heir = Agent(tmp_path / "heir")
    heir.workspace.import_(tmp_path / "export.jsonl")
    assert_in_step(heir)

    names, (row,) = tables(large) + tables(large, "terms"), large.sql("SELECT %(workspace)s AS id")
    large.workspace.remove()
    assert heir.sql("SELECT oid FROM pg_class WHERE relname = ANY(%(names)s)", names=names) == []
    assert heir.sql("SELECT terms FROM memory_terms WHERE workspace_id = %(id)s", **row) == []
    assert_in_step(heir)


def test_what_is_written_during_the_build_is_indexed(large, monkeypatch):
    large.run_only("dream", ["embed"])
    van, lock = large.memory("van").id, Store.lock_identities

    def write_first(store):
        monkeypatch.setattr(Store, "lock_identities", lock)
        large.workspace.write([{"action": "update", "id": van, "text": "The bus is washed in June.", "rationale": "-"}])
        assert large.workspace.search("bus", limit=1)[0].id == van
        lock(store)

    with large.open() as dream, dream.session.transaction():
        monkeypatch.setattr(Store, "lock_identities", write_first)
        search_index.build(dream.store, dream.embedder.models[0])
    assert_in_step(large)


def test_a_new_model_gets_an_index_in_place_of_the_old(large):
    large.sql("UPDATE memories SET embedding = '[1,2]', embedding_model = 'old' WHERE workspace_id = %(workspace)s")
    with large.open() as dream, dream.session.transaction():
        search_index.build(dream.store, "old")
    (old,) = tables(large)
    large.run()
    assert old not in tables(large)
    assert_in_step(large)


def test_the_planner_learns_of_a_workspace_that_only_writes_have_filled(agent):
    agent.create(FACTS[0])
    agent.sql("ANALYZE memories")
    agent.create(*(f"Shelf {number} holds the glaze samples." for number in range(120)))
    agent.workspace.search("glaze", record=False)
    (row,) = agent.sql("EXPLAIN (FORMAT JSON) SELECT FROM memories WHERE workspace_id = %(workspace)s")
    assert row["QUERY PLAN"][0]["Plan"]["Plan Rows"] >= 10
