"""Remembers where entries stood in a block with sections, so that one that comes back returns to its place."""

from collections.abc import Sequence

from pydantic import BaseModel

from slowwave.store.store import Store

_KEY = "places"
_MOST_ABSENT = 500


class _Places(BaseModel):
    order: list[str] = []
    """The ids of the entries in the block, with those that have left still among them."""
    absent: list[str] = []
    """The ids of those that have left, earliest first."""


def order_of(store: Store, present: Sequence[str]) -> list[str]:
    """Return these entries in their order, with each one that has left after the entry that it used to follow."""
    return interleaved(present, _saved(store).order)


def remember(store: Store, before: Sequence[str], after: Sequence[str]) -> None:
    """Save the order of a block that was just written, given its entries before and after the write."""
    order = interleaved(after, order_of(store, before))
    gone = set(order) - set(after)
    absent = [id for id in dict.fromkeys([*_saved(store).absent, *order]) if id in gone][-_MOST_ABSENT:]
    kept = {*after, *absent}
    store.save(_KEY, _Places(order=[id for id in order if id in kept], absent=absent))


def interleaved(present: Sequence[str], earlier: Sequence[str]) -> list[str]:
    """Return `present`, with each other item of `earlier` put back after the item that it followed there."""
    followers: dict[str | None, list[str]] = {item: [] for item in (None, *present)}
    last = None
    for item in dict.fromkeys(earlier):
        if item in followers:
            last = item
        else:
            followers[last].append(item)
    return [each for item, rest in followers.items() for each in (item, *rest) if each is not None]


def _saved(store: Store) -> _Places:
    return _Places.model_validate(store.saved(_KEY) or {})
