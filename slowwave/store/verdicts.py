"""Stores why the latest promotion did not promote each memory, and which ones it suggests to the owner."""

from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)


def stored(store: Store) -> list[Row]:
    return store.table("verdicts").read("memory_id", "verdict", "suggestion")


def replace_all(store: Store, rows: list[Row]) -> None:
    store.execute(SQL["replace"], rows=as_json(rows), ids=[row["memory_id"] for row in rows])
