"""The shape that all nightly work shares: a stage finds pages, and each page is one transaction."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from slowwave.errors import FileError, PageError
from slowwave.results import FailedPage
from slowwave.store.store import Store


@dataclass(frozen=True, slots=True)
class Options:
    page_size: int | None = None
    """None leaves it to each stage."""
    accept_policy: bool = False
    accept_missing: bool = False
    restart: bool = False
    skip_review: bool = False
    ask_editor: bool = True
    tidy: bool = False
    """Whatever the policy says, as the changes will be put to the owner."""
    run_id: str = ""
    """For `retry`: whose failed pages to redo, and which one if not all."""
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Page:
    ids: list[str]
    context: object = None
    """What the stage knew when it cut the page, such as its cursor. A page that is redone has none."""


@dataclass(frozen=True, slots=True, eq=False)
class Stage:
    name: str
    apply: Callable[[Page], None]
    """Checks each id again, so that a page can be redone at any later time."""
    pages: Callable[[], Iterable[Page]] = lambda: [Page([])]
    """Asked for a page only after the one before it has ended."""
    size: Callable[[], int] | None = None
    """How many ids to expect, for showing progress."""
    adds_rows: bool = False
    writes_files: bool = False
    """Such a stage orders its own transactions around the write."""
    essential: bool = False
    """A page that fails ends the run, as `retry` would not redo it in the way that was asked."""
    optional: Callable[[PageError], None] | None = None
    """Told of a page that fails. That ends the stage but does not fail the run, and `retry` can redo it."""
    redoes: tuple[str, Sequence[FailedPage]] | None = None
    """An earlier run and its failed pages, to be done in place of new ones."""


def pages_of(ids: Sequence[str], size: int, context: object = None) -> Iterator[Page]:
    return (Page(list(ids[start : start + size]), context) for start in range(0, len(ids), size))


def keyset_pages(store: Store, query: str, size: int, **parameters: object) -> Iterator[Page]:
    """Pages from a query that gives up to `%(size)s` ids above `%(after)s`, in order."""
    after = ""
    while ids := store.column(query, after=after, size=size, **parameters):
        yield Page(ids)
        after = ids[-1]


def one_page_if(has_work: Callable[[], object]) -> Callable[[], Iterator[Page]]:
    """If looking at the files fails, the page meets that fault again, and fails alone."""

    def pages() -> Iterator[Page]:
        with suppress(FileError, OSError):
            if not has_work():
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
