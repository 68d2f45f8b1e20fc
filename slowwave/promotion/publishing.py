"""Writing the managed block, so that file and store agree whenever a crash comes.

The store notes what is about to be written, the file is replaced, and then the store takes it in. Whoever
finds such a note sees from the file whether the write happened.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field

from slowwave.errors import ConflictError
from slowwave.promotion.document import Document, parse_document
from slowwave.promotion.edits import absorb_edits
from slowwave.promotion.layout import Entry, entry_text, lay_out, read_block
from slowwave.promotion.published import PENDING, PUBLISHED, Published, is_interrupted, published
from slowwave.retention import lifecycle
from slowwave.retention import state as states
from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock

SQL = queries_beside(__file__)

_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class Choice:
    ids: Collection[str]
    why: Mapping[str, str] = field(default_factory=dict)
    """The reason for each promotion and demotion."""


Chooser = Callable[[Session, Document, list[str]], Choice]
"""Given the file and the foreign lines in its block."""


def read_target(session: Session) -> Document:
    assert session.target is not None
    return parse_document(session.target, session.read_file(session.target))


def promoted_ids(session: Session) -> list[str]:
    return session.store.column(SQL["promoted"])


def publish(session: Session, choose: Chooser) -> None:
    """Make the block hold what `choose` says. If the file is edited meanwhile, it chooses again."""
    if session.target is None:
        return None
    with session.store.holding(Lock.FILE):
        for attempt in range(1, _ATTEMPTS + 1):
            document = read_target(session)
            _heal(session, document)
            foreign = absorb_edits(session, document)
            try:
                _write(session, document, foreign, choose(session, document, foreign))
                return
            except ConflictError:
                if attempt == _ATTEMPTS:
                    raise


def withdraw(session: Session) -> None:
    """Bring the block in line with the store, and promote nothing. Leaves the file alone if they agree."""
    written = published(session.store)
    entries = {entry.memory_id: entry.text for entry in _entries(session, promoted_ids(session))}
    if is_interrupted(session.store) or (written and written.entries != entries):
        publish(session, _what_still_stands)


def _what_still_stands(session: Session, document: Document, foreign: list[str]) -> Choice:
    """An entry whose text changed may be longer now, so it waits for the next promotion's budget."""
    written = published(session.store) or Published(entries={})
    ids, why = [], {}
    for entry in _entries(session, promoted_ids(session)):
        if len(entry.text.encode()) <= len(written.entries.get(entry.memory_id, entry.text).encode()):
            ids.append(entry.memory_id)
        else:
            why[entry.memory_id] = "its text changed; the next promotion finds it room"
    return Choice(ids, why)


def _entries(session: Session, ids: Collection[str]) -> list[Entry]:
    return [
        Entry(row["id"], entry_text(row["text"], row["last_day"], typed=row["typed"]), (row["day"], row["line"]))
        for row in session.store.rows(SQL["entries"], ids=list(ids))
    ]


def _write(session: Session, document: Document, foreign: list[str], choice: Choice) -> None:
    entries = _entries(session, choice.ids)
    content = document.content_with(lay_out(entries, foreign, document, session.policy.promotion))
    intent = Published(entries={entry.memory_id: entry.text for entry in entries}, why=dict(choice.why))
    if content is not None and content != document.content:
        with session.transaction():
            session.store.set_mark(PENDING, intent)
        session.write_file(document.path, content, replacing=document.content)
    _take_in(session, intent)


def _heal(session: Session, document: Document) -> None:
    if (intent := published(session.store, PENDING)) is None:
        return
    found = set(read_block(document.lines).texts)
    earlier = (published(session.store) or Published(entries={})).entries
    # The file may have been edited since, so ask which of the two it is closer to.
    if len(found ^ set(intent.entries.values())) < len(found ^ set(earlier.values())):
        _take_in(session, intent)
    else:
        with session.transaction():
            session.store.set_mark(PENDING, None)


def _take_in(session: Session, intent: Published) -> None:
    def transition(state: states.State) -> states.State:
        return states.promote(state) if state.memory_id in intent.entries else states.demote(state, session.now)

    with session.transaction():
        changed = intent.entries.keys() ^ set(promoted_ids(session))
        lifecycle.change(session, changed, transition, why={id: intent.why.get(id, "published") for id in changed})
        if intent.entries or published(session.store):
            session.store.set_mark(PUBLISHED, Published(entries=intent.entries))
        session.store.set_mark(PENDING, None)


def _take_edits(session: Session, page: Page) -> None:
    with session.store.holding(Lock.FILE):
        document = read_target(session)
        _heal(session, document)
        absorb_edits(session, document)


def _edit_pages(session: Session, options: Options) -> Iterator[Page]:
    if session.target is not None:
        yield Page([])


HAND_EDITS = Stage("edits", _take_edits, _edit_pages, writes_files=True)
