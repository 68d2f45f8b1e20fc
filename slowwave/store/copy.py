"""A private copy of a workspace, on which the real code can run and leave nothing behind.

Temporary tables hide the real ones of the same name from this connection, and vanish with it.
"""

from slowwave.store.queries import queries_beside
from slowwave.store.schema import WORKSPACE_TABLES
from slowwave.store.store import Store

SQL = queries_beside(__file__)

_HISTORY = {"runs", "pages", "decisions"}


def enter_scratch(store: Store, *, empty: bool = False) -> None:
    """From now on the store works on a copy of its workspace, less its history."""
    with store.connection.transaction():
        store.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        indexes = store.column(SQL["indexes"], tables=[*WORKSPACE_TABLES, "workspaces"])
        store.execute("CREATE TEMP TABLE workspaces AS SELECT * FROM workspaces WHERE id = %(workspace)s")
        for table in WORKSPACE_TABLES:
            store.execute(
                f"CREATE TEMP TABLE {table} AS SELECT * FROM {table} WHERE workspace_id = %(workspace)s AND %(copy)s",
                copy=not empty and table not in _HISTORY,
            )
        for definition in indexes:
            store.connection.execute(definition)
        store.execute(f"ANALYZE {', '.join(WORKSPACE_TABLES)}")
    store.scratch = True
