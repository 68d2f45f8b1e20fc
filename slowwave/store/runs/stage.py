"""The shape that all nightly work shares: a stage finds pages, and each page is one transaction."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from slowwave.errors import FileError, InputError, PageError
from slowwave.results import FailedPage
from slowwave.store.store import Store


@dataclass(frozen=True, slots=True)
class Options:
    """What the caller asked of a run. The flows' parameters of the same names explain most of them."""

    page_size: int | None = None
    """None lets each stage choose its own."""
    accept_policy: bool = False
    accept_missing: bool = False
    restart: bool = False
    skip_review: bool = False
    ask_editor: bool = True
    embed_turns: bool = True
    """False leaves out the passages of conversations that only a search needs vectors for."""
    tidy: bool = False
    """Move passages out of an outgrown file whatever the policy says, since the owner will review the result."""
    run_id: str | None = None
    """If set, only the failed pages of that run are done."""
    page: int | None = None
    """If set too, only that one failed page is done."""


def check_parameters(page_size: int | None, now: datetime | None) -> None:
    """Refuse a page size or a time that no run can work with, whichever interface it came through."""
    if page_size is not None and page_size < 1:
        raise InputError(f"A page of {page_size} memories cannot be. Give a page size of 1 or more.")
    if now is not None and not 1970 <= now.year <= 3000:
        raise InputError(f"{now.isoformat()} is not a time between 1970 and 3000. Give another, or none.")


@dataclass(frozen=True, slots=True)
class Page:
    ids: list[str]
    context: object = None
    """What the stage knew when it found the page, such as its cursor. A page that is redone has none."""


@dataclass(frozen=True, slots=True, eq=False)
class Stage:
    name: str
    apply: Callable[[Page], None]
    """Does one page. It checks each id again, so that the page can be redone at any later time."""
    pages: Callable[[], Iterable[Page]] = lambda: [Page([])]
    """Finds the pages. The next one is asked for only after the one before it has ended."""
    size: Callable[[], int] | None = None
    """Counts the ids to expect, for the progress bar."""
    adds_rows: bool = False
    writes_files: bool = False
    """The stage opens its own transactions around the write, so the run opens none for it."""
    decides: bool = False
    """While the policy asks for review, the stage is left out and its changes are only proposed."""
    promotes: bool = False
    """The stage takes part in choosing the file's entries."""
    needs_promotion: bool = False
    """Its work shows only after a promotion, so a retry that redoes it also runs the stages that promote."""
    after_any_retry: bool = False
    """A retry always runs the stage, whichever pages it redoes."""
    essential: bool = False
    """A failed page ends the run, since `retry` could not redo it in the way that was asked."""
    optional: Callable[[PageError], None] | None = None
    """If set, a failed page is passed to it and ends the stage, but does not fail the run. `retry` can redo it."""
    redoes: tuple[str, Sequence[FailedPage]] | None = None
    """An earlier run and its failed pages, which are done in place of new ones."""


def pages_of(ids: Sequence[str], size: int, context: object = None) -> Iterator[Page]:
    return (Page(list(ids[start : start + size]), context) for start in range(0, len(ids), size))


def keyset_pages(store: Store, query: str, size: int, **parameters: object) -> Iterator[Page]:
    """Yield pages from a query that gives up to `%(size)s` ids above `%(after)s`, in order."""
    after = ""
    while ids := store.column(query, after=after, size=size, **parameters):
        yield Page(ids)
        after = ids[-1]


def one_page_if(has_work: Callable[[], object]) -> Callable[[], Iterator[Page]]:
    """Give a stage one page if it has work. If a file cannot be read, the page is done anyway and reports that."""

    def pages() -> Iterator[Page]:
        with suppress(FileError, OSError):
            if not has_work():
                return
        yield Page([])

    return pages


def within(seconds: float, pages: Iterator[Page], when_cut: Callable[[], None]) -> Iterator[Page]:
    """Yield pages until the seconds have passed, and call `when_cut` if any are left then."""
    deadline = time.monotonic() + seconds
    for page in pages:
        if time.monotonic() >= deadline:
            when_cut()
            return
        yield page
