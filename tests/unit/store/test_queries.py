from importlib.resources import files
from pathlib import Path

from slowwave.store.queries import queries_beside
from slowwave.store.schema import WORKSPACE_TABLES
from slowwave.store.tables import METADATA


def test_every_query_on_a_workspaces_rows_is_scoped_to_it():
    queries = {
        f"{path.name} {name}": query
        for path in Path(str(files("slowwave"))).rglob("*.sql")
        if path.name not in ("fragments.sql", "metrics.sql")  # The operator's totals span all workspaces.
        for name, query in queries_beside(str(path)).items()
        if any(f"{verb} {table}" in query for verb in ("FROM", "JOIN", "INTO", "UPDATE") for table in WORKSPACE_TABLES)
    }
    assert len(queries) > 50
    # Each of `search_terms` starts with the workspace's id.
    assert [name for name, sql in queries.items() if "%(workspace)s" not in sql and "search_terms(" not in sql] == []


def test_no_table_is_left_out_of_copying_and_removing_a_workspace():
    assert set(METADATA.tables) == {*WORKSPACE_TABLES, "workspaces", "tokens", "memory_terms"}  # by a trigger
