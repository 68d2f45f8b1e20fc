"""Makes a private copy of a workspace, on which a dry run executes the real code without changing anything.

Temporary tables hide the real ones of the same name from this connection, and vanish when it closes.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from slowwave.store import connections
from slowwave.store.queries import queries_beside
from slowwave.store.schema import WORKSPACE_TABLES
from slowwave.store.store import Store

SQL = queries_beside(__file__)

_HISTORY = {"runs", "pages", "decisions"}


@contextmanager
def private_copy(store: Store, *, empty: bool = False) -> Iterator[Store]:
    """Yield a store on a temporary copy of the workspace, without its run history, on a separate connection."""
    with closing(connections.connect(store.url)) as connection:
        copy = Store(connection, store.workspace_id, store.url, dry=True)
        with connection.transaction():
            copy.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            indexes = copy.column(SQL["indexes"], tables=[*WORKSPACE_TABLES, "workspaces"])
            copy.execute("CREATE TEMP TABLE workspaces AS SELECT * FROM workspaces WHERE id = %(workspace)s")
            for table in WORKSPACE_TABLES:
                copy.execute(
                    f"CREATE TEMP TABLE {table} AS SELECT * FROM {table} "
                    "WHERE workspace_id = %(workspace)s AND %(wanted)s",
                    wanted=not empty and table not in _HISTORY,
                )
            for definition in indexes:
                connection.execute(definition)
            copy.execute("SET LOCAL default_statistics_target = 3")  # 900 rows are sample enough for one workspace
            copy.execute(f"ANALYZE {', '.join(WORKSPACE_TABLES)}")
        yield copy
