"""Withhold the secrets that were stored before slowwave could recognise them, until their owner decides.

As in `forget`, the text goes last, because it is needed to find its copies. So a page that fails can be redone.
"""

from collections.abc import Iterator
from itertools import groupby

from slowwave.errors import FileError, SlowwaveError
from slowwave.language.traces import Traces
from slowwave.memory_file.document import split_lines
from slowwave.memory_file.edits import as_the_person
from slowwave.memory_file.file import withdraw
from slowwave.memory_file.published import published
from slowwave.model import state as states
from slowwave.notes.reader import READER_VERSION
from slowwave.notes.secrets import holds_secret
from slowwave.repair.copies import scrub_files
from slowwave.repair.erasure import redact_mentions
from slowwave.runs.proposals import discard_about
from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session
from slowwave.store import lifecycle, withheld
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

_BATCH = 5000
_WHY = "it seems to hold a secret"
_CHECKED = "secrets_checked"
"""The reader's version that last found no stored secret. Every way in is screened, so only new rules find more."""


def stored_secrets(session: Session, among: list[str] | None = None) -> list[str]:
    """The memories that seem to hold a secret, and are neither withheld nor released."""
    found = set(_refused_since(session, among))
    if session.store.mark(_CHECKED) != READER_VERSION:
        found.update(_telling_one(session, among))
    return sorted(found)


def withhold_imported(session: Session) -> None:
    """An export may be older than the rules, and must open all the same."""
    if ids := list(_telling_one(session, None)):
        session.store.set_mark(_CHECKED, None)
        try:
            _withhold(session, Page(ids))
        except SlowwaveError as error:
            session.warn("secret_not_withheld", f"Imported, but with a secret. {error} Then run `slowwave repair`.")
    _ask_owner(session)


def _telling_one(session: Session, among: list[str] | None) -> Iterator[str]:
    after = ""
    while rows := session.store.rows(SQL["texts"], after=after, size=_BATCH, among=among, released=withheld.RELEASED):
        yield from (row["id"] for row in rows if holds_secret(row["text"]))
        after = rows[-1]["id"]


def _refused_since(session: Session, among: list[str] | None) -> Iterator[str]:
    """A list item may give itself away only by its heading. Its note's latest reading has refused that line."""
    if (folder := session.workspace.folder) is None:
        return
    rows = session.store.rows(SQL["beside_secrets"], among=among, released=withheld.RELEASED, text=withheld.STAND_IN)
    for path, lost in groupby(rows, key=lambda row: row["path"]):
        try:
            lines = split_lines((session.read_file(folder / path) or b"").decode(errors="replace"))
        except FileError:
            continue  # ingest tells of it, and the next run looks again
        for row in lost:
            if any(Traces([row["body"]]).are_in("".join(lines[start - 1 : end])) for start, end in row["refused"]):
                yield row["stated_id"]


def _pages(session: Session, options: Options) -> Iterator[Page]:
    if ids := stored_secrets(session):
        yield Page(ids)
    else:
        session.store.set_mark(_CHECKED, READER_VERSION)
    _ask_owner(session)


def _ask_owner(session: Session) -> None:
    for row in session.store.rows(SQL["places"], ids=list(withheld.all_hidden(session.store))):
        id, place = row["id"], row["place"] or "not from a note"
        session.warn(
            "secret_withheld",
            f"Memory {id} ({place}) seems to hold a secret, so it is withheld. `slowwave forget {id}` removes it for "
            f"good, and `slowwave restore {id}` releases it. If it is a secret, change it: the agent has seen it.",
        )


def _withhold(session: Session, page: Page) -> None:
    store = session.store
    if not (ids := stored_secrets(session, page.ids)):
        return
    # So that no plan proposes it, and no undo puts the secret back.
    with as_the_person(session):
        with session.transaction():
            store.lock_identities()
            hidden = _as_stored(session, ids)
            lifecycle.change(session, ids, lambda s: states.archive(s, states.Reason.WITHHELD, session.now), why=_WHY)
        withdraw(session)
    traces = Traces((text for each in hidden.values() for text in each.wordings), withheld.STAND_IN)
    if not store.scratch:
        scrub_files(session, traces, copies=False)
    with session.transaction():
        store.lock_identities()
        discard_about(session, ids)
        redact_mentions(store, traces)
        for id, each in hidden.items():
            withheld.hide(store, id, each)
    session.warnings[:] = [w.model_copy(update={"message": traces.redact(w.message)}) for w in session.warnings]
    session.counts["withheld"] += len(ids)


def _as_stored(session: Session, ids: list[str]) -> dict[str, withheld.Hidden]:
    written = published(session.store)
    entries = written.entries if written else {}
    return {
        row["id"]: withheld.Hidden(
            text=row["text"],
            subject=row["subject"],
            wordings=sorted({row["text"], entries.get(row["id"]) or row["text"], *row["bodies"]}),
        )
        for row in session.store.rows(SQL["as_stored"], ids=ids)
    }


WITHHOLD = Stage("withhold", _withhold, _pages, writes_files=True)
