"""Repair: draw the consequences of lost sources, and take invalid rows out of play."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from slowwave import files
from slowwave.model import state as states
from slowwave.notes.placeholder import is_placeholder
from slowwave.repair.losses import losses_are_suspect
from slowwave.reports.markdown import reports_folder
from slowwave.runs.stage import Options, Page, Stage, keyset_pages, one_page_for
from slowwave.session import Session
from slowwave.store import lifecycle, memories
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock

SQL = queries_beside(__file__)

_PAGE_SIZE = 1000


def invalid_ids(session: Session) -> list[str]:
    """Rows that are faulty, or hold a placeholder, and are still in play."""
    suspects = session.store.rows(SQL["placeholder_suspects"])
    placeholders = [row["id"] for row in suspects if is_placeholder(row["text"])]
    return sorted({*session.store.column(SQL["faulty"]), *placeholders})


def leftover_files(session: Session) -> list[Path]:
    if (reports := reports_folder(session)) is None or session.target is None:
        return []
    folders = {Path(os.path.realpath(session.target)).parent, reports, reports.parent.parent}
    return [path for folder in sorted(folders) for path in files.leftover_temporaries(folder)]


def _source_pages(session: Session, options: Options) -> Iterator[Page]:
    if options.accept_missing or not losses_are_suspect(session):
        yield from keyset_pages(session, SQL["unsettled"], options.page_size or _PAGE_SIZE)


def _settle_sources(session: Session, page: Page) -> None:
    store = session.store
    store.lock_identities()
    lifecycle.lock(store, page.ids)
    store.execute(SQL["take_moved_lines"], ids=page.ids)
    store.execute(SQL["drop_spare_sources"], ids=page.ids)
    session.counts["dangling"] += len(set(store.column(SQL["settle"], ids=page.ids)))
    lifecycle.change(session, page.ids, why="its notes changed")
    uncorrected = store.column(SQL["superseded_by_retracted"], ids=page.ids)
    lifecycle.change(session, uncorrected, lambda s: states.sight(s, session.now), why="its correction was taken back")
    memories.set_successor(store, uncorrected, None)


def _row_pages(session: Session, options: Options) -> Iterator[Page]:
    ids, size = invalid_ids(session), options.page_size or _PAGE_SIZE
    yield from (Page(ids[start : start + size]) for start in range(0, len(ids), size))


def _retire_invalid(session: Session, page: Page) -> None:
    texts = memories.texts(session.store, page.ids)

    def transition(state: states.State) -> states.State:
        if not is_placeholder(texts[state.memory_id]):
            return state
        return replace(states.archive(state, states.Reason.JUNK, session.now), pinned=False)

    lifecycle.change(session, page.ids, transition, why="it is a placeholder")
    session.counts["invalid"] += len(page.ids)


def _remove_leftovers(session: Session, page: Page) -> None:
    with session.store.holding(Lock.FILE):
        for path in leftover_files(session):
            if not session.store.scratch:
                path.unlink(missing_ok=True)
            session.counts["leftovers"] += 1


REPAIR_ROWS = Stage("check", _retire_invalid, _row_pages)
REPAIR_SOURCES = Stage("repair", _settle_sources, _source_pages)
REMOVE_LEFTOVERS = Stage("tidy", _remove_leftovers, one_page_for(leftover_files), writes_files=True)
