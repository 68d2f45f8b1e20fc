"""The repair stages, which update memories whose notes are gone, retire invalid rows and remove leftover files."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from slowwave import files
from slowwave.model import state as states
from slowwave.notes.placeholder import is_placeholder
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.repair.losses import losses_are_suspect
from slowwave.store import lifecycle, memories
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Options, Page, Stage, keyset_pages, one_page_if, pages_of
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store

SQL = queries_beside(__file__)

_PAGE_SIZE = 1000


def invalid_ids(store: Store) -> list[str]:
    """Return the ids of the faulty rows and placeholder memories that are not yet set aside or archived."""
    suspects = store.rows(SQL["placeholder_suspects"])
    placeholders = [row["id"] for row in suspects if is_placeholder(row["text"])]
    return sorted({*store.column(SQL["faulty"]), *placeholders})


def leftover_files(notebook: Notebook, file: MemoryFile) -> list[Path]:
    if (notes := notebook.notes_folder) is None:
        return []
    folders = {Path(os.path.realpath(file.path)).parent, notes, *notebook.reports_folders}
    return [path for folder in sorted(folders) for path in files.leftover_temporaries(folder)]


def settle_sources(session: Session, page: Page) -> None:
    """Bring these memories in line with the source lines that they have lost."""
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


def _retire_invalid(session: Session, page: Page) -> None:
    texts = memories.texts(session.store, page.ids)

    def transition(state: states.State) -> states.State:
        if not is_placeholder(texts[state.memory_id]):
            return state
        return replace(states.archive(state, states.Reason.JUNK, session.now), pinned=False)

    lifecycle.change(session, page.ids, transition, why="it is a placeholder")
    session.counts["invalid"] += len(page.ids)


def rows_stage(session: Session, options: Options) -> Stage:
    def pages() -> Iterator[Page]:
        return pages_of(invalid_ids(session.store), options.page_size or _PAGE_SIZE)

    return Stage("check", partial(_retire_invalid, session), pages)


def sources_stage(session: Session, notebook: Notebook, options: Options) -> Stage:
    def pages() -> Iterator[Page]:
        if options.accept_missing or not losses_are_suspect(session, notebook):
            yield from keyset_pages(session.store, SQL["unsettled"], options.page_size or _PAGE_SIZE)

    return Stage("repair", partial(settle_sources, session), pages)


def leftovers_stage(session: Session, notebook: Notebook, file: MemoryFile) -> Stage:
    def remove(page: Page) -> None:
        with session.store.holding(Lock.FILE):
            for path in leftover_files(notebook, file):
                if not session.store.dry:
                    path.unlink(missing_ok=True)
                session.counts["leftovers"] += 1

    return Stage("leftovers", remove, one_page_if(partial(leftover_files, notebook, file)), writes_files=True)
