"""Builds the search index of a large workspace: HNSW over its vectors, and an inverted index of its terms.

Each workspace gets its own tables, which triggers keep in step with `memories`. Partial indexes on `memories` itself
would slow the planning of every workspace's queries.
"""

from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

EXACT_UP_TO = 5000
"""Up to this many embedded memories, an exact scan is quick and no index is built."""


def is_wanted(store: Store, model: str) -> bool:
    return _missing(store, model) is not None


def build(store: Store, model: str) -> None:
    """Build the index if it is needed. Call this in a transaction; writers are not blocked by the slow HNSW step."""
    if (layout := _missing(store, model)) is None:
        return

    def run(*steps: str) -> None:
        for step in steps:
            store.execute(SQL[step].format_map(layout), model=model)

    of_other_models = store.column(SQL["tables"], kind="vectors")
    run("create", "add_missing", "build_alone", "index")
    store.lock_identities()
    run("remove_outdated", "add_missing", "analyze")
    if not store.column(SQL["tables"], kind="terms"):
        run("create_terms", "index_terms")
    _drop(store, of_other_models)


def drop(store: Store) -> None:
    for kind in ("terms", "vectors"):
        _drop(store, store.column(SQL["tables"], kind=kind))


def _drop(store: Store, tables: list[str]) -> None:
    for table in tables:
        store.execute(f"DROP TABLE {table}")


def _missing(store: Store, model: str) -> dict[str, str] | None:
    """Return the table names and vector type for an index that is needed but not built yet, or else None."""
    if store.dry or store.value(SQL["exists"], model=model):
        return None
    row = store.row(SQL["layout"], model=model, most=EXACT_UP_TO)
    return row if row and row["size"] else None
