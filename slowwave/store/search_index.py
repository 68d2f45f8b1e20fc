"""The index of a workspace that has grown large: HNSW over its vectors, and the holders of each term.

They are tables of its own, which triggers keep in step with `memories`. Partial indexes of that table would be weighed
in planning every query of every workspace.
"""

from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

EXACT_UP_TO = 5000
"""In a workspace of this size, a scan is quick."""


def is_wanted(store: Store, model: str) -> bool:
    return _missing(store, model) is not None


def build(store: Store, model: str) -> None:
    """Call in a transaction. The workspace's writers do not wait for HNSW, which takes most of the time."""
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
    """The layout of the tables that the workspace has grown to need. A dry run's copy needs none."""
    if store.dry or store.value(SQL["exists"], model=model):
        return None
    row = store.row(SQL["layout"], model=model, most=EXACT_UP_TO)
    return row if row and row["size"] else None
