"""Retires what came from a note that the owner has excluded, or removed through the API.

Unlike a file that vanishes, this is no fault, so the note's entries do not stay in the block.
"""

from collections.abc import Collection, Iterator

from slowwave.model import state as states
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.repair.stage import settle_sources
from slowwave.store import entries, lifecycle, readings
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Page, Stage

SQL = queries_beside(__file__)


def take_away(file: MemoryFile, paths: Collection[str]) -> None:
    """Take these notes' memories, and the entries drawn from them, out of search and the block. Pinned ones stay."""
    session, store = file.session, file.store
    # This is the owner's decision, so no plan proposes it and no undo reverses it.
    with session.as_owner():
        with session.transaction():
            store.lock_identities()
            settle_sources(session, Page(sorted(set(store.column(SQL["retract"], paths=list(paths))))))
            drawn = store.column(SQL["entries"], paths=list(paths), doubt=entries.EXCLUDED)
            # The editor reads their other lines again, and may write the rest of each entry anew.
            readings.unread(store, [line.place for lines in entries.citations(store, drawn).values() for line in lines])
            why = "a note that it was drawn from was taken away"
            lifecycle.change(session, drawn, lambda s: states.archive(s, states.Reason.RETIRED, session.now), why=why)
        file.withdraw()


def exclusion_stage(notebook: Notebook, file: MemoryFile) -> Stage:
    def pages() -> Iterator[Page]:
        if paths := [path for path in file.store.column(SQL["vanished"]) if notebook.excludes(path)]:
            yield Page(paths)

    return Stage("exclude", lambda page: take_away(file, page.ids), pages, writes_files=True)
