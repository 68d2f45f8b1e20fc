"""The entries that the editor has left out of the file. Their ratings stay, so they can come back as they were."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple

from pydantic import TypeAdapter

from slowwave.store.store import Store

_KEY = "left_out"


class LeftOut(NamedTuple):
    day: date
    run_id: str | None


_STORED = TypeAdapter(dict[str, LeftOut])


def load(store: Store) -> dict[str, LeftOut]:
    return _STORED.validate_python(store.saved(_KEY) or {})


def save(store: Store, by_id: Mapping[str, LeftOut]) -> None:
    store.save(_KEY, dict(by_id) or None)


def take_back(store: Store, ids: Collection[str]) -> None:
    save(store, {id: it for id, it in load(store).items() if id not in ids})


def undo(store: Store, run_id: str) -> None:
    take_back(store, [id for id, it in load(store).items() if it.run_id == run_id])
