"""The shape that all nightly work shares: a stage finds pages, and each page is one transaction."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from slowwave.errors import FileError
from slowwave.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    page_size: int | None = None
    """None leaves it to each stage."""
    accept_policy: bool = False
    accept_missing: bool = False
    restart: bool = False
    skip_review: bool = False


@dataclass(frozen=True, slots=True)
class Page:
    ids: list[str]
    context: object = None
    """What the stage knew when it cut the page, such as its cursor. A page that is redone has none."""


def _one_page(session: Session, options: Options) -> Iterator[Page]:
    yield Page([])


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    apply: Callable[[Session, Page], None]
    """Checks each id again, so that a page can be redone at any later time."""
    pages: Callable[[Session, Options], Iterator[Page]] = _one_page
    """Asked for a page only after the one before it has ended."""
    size: Callable[[Session], int] | None = None
    """How many ids to expect, for showing progress."""
    adds_rows: bool = False
    writes_files: bool = False
    """Such a stage orders its own transactions around the write."""


def keyset_pages(session: Session, query: str, size: int, **parameters: object) -> Iterator[Page]:
    """Pages from a query that gives up to `%(size)s` ids above `%(after)s`, in order."""
    after = ""
    while ids := session.store.column(query, after=after, size=size, **parameters):
        yield Page(ids)
        after = ids[-1]


def one_page_for(find: Callable[[Session], list[Path]]) -> Callable[[Session, Options], Iterator[Page]]:
    """A page if there are such files. If looking fails, the page meets that fault again, and fails alone."""

    def pages(session: Session, options: Options) -> Iterator[Page]:
        with suppress(FileError, OSError):
            if not find(session):
                return
        yield Page([])

    return pages


def within(seconds: float, pages: Iterator[Page], when_cut: Callable[[], None]) -> Iterator[Page]:
    """No page starts after this many seconds."""
    deadline = time.monotonic() + seconds
    for page in pages:
        if time.monotonic() >= deadline:
            when_cut()
            return
        yield page
