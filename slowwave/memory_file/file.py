"""Writing the managed block, so that file and store agree whenever a crash comes.

The store notes what is about to be written, the file is replaced, and then the store takes it in. Whoever
finds such a note sees from the file whether the write happened.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field

from slowwave import files
from slowwave.errors import ConflictError, FileError, InputError, UnfinishedMergeError
from slowwave.memory_file import layout
from slowwave.memory_file.block import look, read_block
from slowwave.memory_file.document import Document, parse_document
from slowwave.memory_file.earlier import EarlierBlock, remember_block
from slowwave.memory_file.edits import absorb_edits, sift
from slowwave.memory_file.layout import Entry
from slowwave.memory_file.published import PENDING, PUBLISHED, Published, is_interrupted, published
from slowwave.model import state as states
from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session
from slowwave.store import lifecycle
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock

SQL = queries_beside(__file__)

_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class Choice:
    ids: Collection[str]
    why: Mapping[str, str] = field(default_factory=dict)
    """The reason for each promotion and demotion."""
    as_it_was: EarlierBlock | None = None
    """A block with just these entries, to be put back instead of laying them out."""


Chooser = Callable[[Session, Document, list[str]], Choice]
"""Given the file and the foreign lines in its block."""


def read_target(session: Session) -> Document:
    assert session.target is not None
    return parse_document(session.target, session.read_file(session.target))


def has_open_target(session: Session) -> bool:
    """Whether there is a file to keep up. One in the middle of a git merge is left alone, with a warning."""
    if session.target is None:
        return False
    try:
        read_target(session)
    except UnfinishedMergeError as error:
        session.warn(error.code, str(error))
        return False
    except (InputError, FileError):
        pass  # the write meets this fault again, and fails on it
    return True


def promoted_ids(session: Session) -> list[str]:
    return session.store.column(SQL["promoted"])


def publish(session: Session, choose: Chooser) -> None:
    """Make the block hold what `choose` says. If the file is edited meanwhile, it chooses again."""
    if session.target is None:
        return
    with session.store.holding(Lock.FILE):
        for attempt in range(1, _ATTEMPTS + 1):
            document, foreign = _catch_up(session)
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
    if (is_interrupted(session.store) or (written and written.entries != entries)) and has_open_target(session):
        publish(session, _what_still_stands)


def amend(
    session: Session, document: Document, foreign: list[str], entering: Mapping[str, str], leaving: Mapping[str, str]
) -> Choice:
    """The entries as they are, less those `leaving`, and as many of those `entering` as fit. Each has its reason."""
    budget = layout.budget(session.policy.promotion)
    staying = _entries(session, set(promoted_ids(session)) - leaving.keys())
    why = {**entering, **leaving}
    if not layout.size_of(document.text_with([*foreign, *(f"- {e.text}" for e in staying)])).fits_in(budget):
        grown = _what_still_stands(session, document, foreign).why
        staying, why = [entry for entry in staying if entry.memory_id not in grown], {**grown, **why}
    ids = {entry.memory_id for entry in staying}
    used = layout.size_of(document.text_with([*foreign, *(f"- {entry.text}" for entry in staying)]))
    for entry in _entries(session, entering.keys() - ids):
        if (with_it := used + layout.cost_of(entry.text, document)).fits_in(budget):
            ids.add(entry.memory_id)
            used = with_it
    return Choice(ids, why)


def _what_still_stands(session: Session, document: Document, foreign: list[str]) -> Choice:
    """An entry whose text changed may be longer now, so it waits for the next promotion's budget."""
    written, ids, why = _written(session), [], {}
    for entry in _entries(session, promoted_ids(session)):
        if len(entry.text.encode()) <= len(written.get(entry.memory_id, entry.text).encode()):
            ids.append(entry.memory_id)
        else:
            why[entry.memory_id] = "its text changed; the next promotion finds it room"
    return Choice(ids, why)


def _written(session: Session) -> dict[str, str]:
    written = published(session.store)
    return written.entries if written else {}


def _entries(session: Session, ids: Collection[str]) -> list[Entry]:
    return [
        Entry(row["id"], layout.entry_text(row["text"], row["last_day"], typed=row["typed"]), (row["day"], row["line"]))
        for row in session.store.rows(SQL["entries"], ids=list(ids))
    ]


def _catch_up(session: Session) -> tuple[Document, list[str]]:
    """Take in what happened to the file since it was written. Gives it and the foreign lines in its block."""
    document = read_target(session)
    _heal(session, document)
    return document, absorb_edits(session, document)


def _write(session: Session, document: Document, foreign: list[str], choice: Choice) -> None:
    if choice.as_it_was:
        texts, content = choice.as_it_was.entries, choice.as_it_was.put_back(document, foreign)
    else:
        entries = _entries(session, choice.ids)
        texts, content = {e.memory_id: e.text for e in entries}, _content(session, document, foreign, entries)
    intent = Published(entries=texts, why=dict(choice.why))
    if content != document.content:
        with session.transaction():
            session.store.set_mark(PENDING, intent)
            earlier = _written(session) if document.lines else {}
            remember_block(session, document, earlier, foreign, parse_document(document.path, content).lines)
        if content is None:
            files.remove_file(document.path, holding=document.content or b"")
        else:
            session.write_file(document.path, content, replacing=document.content)
    _take_in(session, intent)


def _content(session: Session, document: Document, foreign: list[str], entries: list[Entry]) -> bytes | None:
    """While its entries stay the same, the block keeps the order and the form that its owner gave it."""
    limits = session.policy.promotion
    items = sift(session, document, _written(session)).items
    if (
        sorted(look(item.text) for item in items) == sorted(look(entry.text) for entry in entries)
        and all(item.indent is not None for item in items)
        and layout.size_of(document.text_with(document.lines)).fits_in(layout.budget(limits))
    ):
        return document.content
    return document.content_with(layout.lay_out(entries, foreign, document, limits))


def _heal(session: Session, document: Document) -> None:
    if (intent := published(session.store, PENDING)) is None:
        return
    earlier, later = _written(session).values(), intent.entries.values()
    found = set(map(look, read_block(document.lines, [*earlier, *later]).texts))
    # The file may have been edited since, so ask which of the two it is closer to.
    if len(found ^ set(map(look, later))) < len(found ^ set(map(look, earlier))):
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
        _catch_up(session)


def _edit_pages(session: Session, options: Options) -> Iterator[Page]:
    if has_open_target(session):
        yield Page([])


HAND_EDITS = Stage("edits", _take_edits, _edit_pages, writes_files=True)
