"""Reading all of a list from Prefect."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


def every(read: Callable[..., Sequence[Item]], **query: Any) -> Iterator[Item]:
    """The server chooses the page's size, as it refuses one above its own limit. Delete nothing while reading."""
    offset = 0
    while page := read(offset=offset, **query):
        yield from page
        offset += len(page)
