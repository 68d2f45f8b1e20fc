"""Hides secrets that were stored before slowwave could recognise them, until their owner decides.

As in `forget`, the stored text is removed last, because it is needed to find copies if a failed page is retried.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from slowwave.errors import FileError, SlowwaveError
from slowwave.model import state as states
from slowwave.notes.language.traces import Traces
from slowwave.notes.reader import READER_VERSION
from slowwave.notes.secrets import holds_secret
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.pipeline.memory_file.earlier import discard_earlier_blocks
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.published import written_entries
from slowwave.pipeline.repair.copies import scrub_files
from slowwave.pipeline.repair.erasure import redact_mentions
from slowwave.store import edits, lifecycle, withheld
from slowwave.store.queries import queries_beside
from slowwave.store.runs.proposals import discard_about
from slowwave.store.runs.stage import Page, Stage
from slowwave.store.session import Session
from slowwave.store.store import Store

SQL = queries_beside(__file__)

_BATCH = 5000
_WHY = "it seems to hold a secret"
_CHECKED = "secrets_checked"
"""The key for the reader version that last found no stored secret. Input is screened, so only new rules find more."""


def stored_secrets(store: Store, notebook: Notebook, among: list[str] | None = None) -> list[str]:
    """Return the ids of the memories that seem to contain a secret, and are neither withheld nor released."""
    found = set(_refused_since(store, notebook, among))
    if store.saved(_CHECKED) != READER_VERSION:
        found.update(_containing_secret(store, among))
    return sorted(found)


def withhold_imported(session: Session, notebook: Notebook, file: MemoryFile, cache: Path) -> None:
    """Withhold any secrets in a freshly imported export, which may predate the rules. A failure is only a warning."""
    if ids := list(_containing_secret(session.store, None)):
        session.store.save(_CHECKED, None)
        try:
            _withhold(session, notebook, file, cache, Page(ids))
        except SlowwaveError as error:
            session.warn("secret_not_withheld", f"Imported, but with a secret. {error} Then run `slowwave repair`.")
    _ask_owner(session)


def _containing_secret(store: Store, among: list[str] | None) -> Iterator[str]:
    after = ""
    while rows := store.rows(SQL["texts"], after=after, size=_BATCH, among=among, released=withheld.RELEASED):
        yield from (row["id"] for row in rows if holds_secret(row["text"]))
        after = rows[-1]["id"]


def _refused_since(store: Store, notebook: Notebook, among: list[str] | None) -> Iterator[str]:
    """Yield the ids of memories whose line is now refused as a secret, perhaps only because of its heading."""
    rows = store.rows(SQL["beside_secrets"], among=among, released=withheld.RELEASED, text=withheld.STAND_IN)
    for path, lost in groupby(rows, key=lambda row: row["path"]):
        try:
            lines = split_lines((notebook.read(path) or b"").decode(errors="replace"))
        except FileError:
            continue  # Ingest reports the error, and the next run looks again.
        for row in lost:
            if any(Traces([row["body"]]).are_in("".join(lines[start - 1 : end])) for start, end in row["refused"]):
                yield row["stated_id"]


def _pages(session: Session, notebook: Notebook) -> Iterator[Page]:
    if ids := stored_secrets(session.store, notebook):
        yield Page(ids)
    else:
        session.store.save(_CHECKED, READER_VERSION)
    _ask_owner(session)


def _ask_owner(session: Session) -> None:
    for row in session.store.rows(SQL["places"], ids=list(withheld.all_hidden(session.store))):
        id, place = row["id"], row["place"] or "not from a note"
        session.warn(
            "secret_withheld",
            f"Memory {id} ({place}) seems to hold a secret, so it is withheld. `slowwave forget {id}` removes it for "
            f"good, and `slowwave restore {id}` releases it. If it is a secret, change it: the agent has seen it.",
        )


def _withhold(session: Session, notebook: Notebook, file: MemoryFile, cache: Path, page: Page) -> None:
    store = session.store
    if not (ids := stored_secrets(store, notebook, page.ids)):
        return
    # Record this as the owner's decision, so that no plan proposes it and no undo puts the secret back.
    with session.as_owner():
        with session.transaction():
            store.lock_identities()
            hidden = _as_stored(store, ids)
            lifecycle.change(session, ids, lambda s: states.archive(s, states.Reason.WITHHELD, session.now), why=_WHY)
            edits.fold(store)
        file.withdraw(risk_trust=True)
    traces = Traces((text for each in hidden.values() for text in each.wordings), withheld.STAND_IN)
    if not store.dry:
        scrub_files(session, notebook, file, cache, traces, copies=False)
    with session.transaction():
        store.lock_identities()
        discard_about(store, ids)
        discard_earlier_blocks(store)
        edits.erase(store, ids)
        store.table("citations").where(memory_id=ids).delete()
        redact_mentions(store, traces)
        for id, each in hidden.items():
            withheld.hide(store, id, each)
    session.warnings[:] = [w.model_copy(update={"message": traces.redact(w.message)}) for w in session.warnings]
    session.counts["withheld"] += len(ids)


def _as_stored(store: Store, ids: list[str]) -> dict[str, withheld.Hidden]:
    entries, hidden = written_entries(store), {}
    for row in store.rows(SQL["as_stored"], ids=ids):
        id, text = row["id"], row["text"]
        wordings = {text, entries.get(id) or text, *row["bodies"], *edits.drawn_from(store, [id])}
        hidden[id] = withheld.Hidden(text=text, subject=row["subject"], wordings=sorted(wordings))
    return hidden


def withholding_stage(session: Session, notebook: Notebook, file: MemoryFile, cache: Callable[[], Path]) -> Stage:
    """Return the stage that withholds stored secrets. `cache` creates a folder, so it is called only when needed."""
    return Stage(
        "withhold",
        lambda page: _withhold(session, notebook, file, cache(), page),
        partial(_pages, session, notebook),
        writes_files=True,
    )
