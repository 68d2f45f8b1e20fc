from importlib.resources import files
from pathlib import Path

from slowwave.store.queries import queries_beside
from slowwave.store.schema import WORKSPACE_TABLES
from slowwave.store.tables import METADATA


def test_every_query_on_a_workspaces_rows_is_scoped_to_it():
    """But for the operator's totals and the fleet's, which span all workspaces."""
    queries = {
        f"{path.name} {name}": query
        for path in Path(str(files("slowwave"))).rglob("*.sql")
        if path.name not in ("fragments.sql", "metrics.sql") and path.parent.name != "scheduling"
        for name, query in queries_beside(str(path)).items()
        if any(f"{verb} {table}" in query for verb in ("FROM", "JOIN", "INTO", "UPDATE") for table in WORKSPACE_TABLES)
    }
    assert len(queries) > 50
    # Each of `search_terms` starts with the workspace's id.
    unscoped = [name for name, sql in queries.items() if "%(workspace)s" not in sql and "search_terms(" not in sql]
    assert unscoped == ["schedule.sql mark_all_added"]  # `dream --all` marks every workspace.


def test_no_table_is_left_out_of_copying_and_removing_a_workspace():
    cascading = {name for name, table in METADATA.tables.items() if any(k.ondelete for k in table.foreign_keys)}
    assert set(METADATA.tables) == {
        *WORKSPACE_TABLES,
        *cascading,
        "workspaces",
        "fleet",
        "installation",
        "memory_terms",
    }  # by a trigger
