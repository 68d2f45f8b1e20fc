"""`forget`: remove a text or a conversation from everything that slowwave controls, and keep it from coming back.

The rows are deleted late, because their text is needed to find its copies. So an interrupted `forget` can be repeated.
Only Prefect's artifacts come after the rows, and the deleted ids are saved until those are gone too.
"""

from collections.abc import Callable
from functools import partial

from slowwave.dream import Dream
from slowwave.errors import InputError, NotFoundError, ServiceError
from slowwave.hosts import spool
from slowwave.model import state as states
from slowwave.model.line import path_of, without_marker
from slowwave.model.state import Reason, State
from slowwave.notes.language.traces import Traces
from slowwave.notes.markup import plain
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.memory_file.edits import absorb_edits
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.published import published, written_entries
from slowwave.pipeline.repair import copies, erasure
from slowwave.results import ForgetResult, Place
from slowwave.store import catalogue, edits, entries, lifecycle, memories, turns, withheld
from slowwave.store.queries import queries_beside
from slowwave.store.runs.run import Run
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store
from slowwave.text import body_hash, one_line, terms

SQL = queries_beside(__file__)

_UNFINISHED = "forgetting"
_TERMS_IN_COMMON = 2

DeleteArtifacts = Callable[[Callable[[object], bool]], object]
"""Deletes the workspace's artifacts and logs in Prefect for which the given function returns true."""


def doomed_ids(store: Store, prefix: str) -> list[str]:
    """Return the ids that `forget` would erase, the named one first, or none if only Prefect's artifacts are left."""
    if _unfinished_ids(store, prefix):
        return []
    family, wordings = _family(store, prefix)
    return [*family, *erasure.entries_drawn_from(store, family, Traces(wordings))]


def _family(store: Store, prefix: str) -> tuple[list[str], list[str]]:
    """Return the memories that say what the named one says, and all their wordings.

    For an entry of the editor's, those include the statements and the lines that it was written from.
    """
    id = catalogue.resolve_id(store, prefix)
    own, stated, quoted = terms(memories.texts(store, [id])[id]), list[str](), list[str]()
    is_saying = store.table("memories").where(id=id, origin="said").exist()  # Its turns lose only that sentence.
    for line in () if is_saying else entries.citations(store, [id])[id]:
        if line.is_heading or line.text.endswith(":"):
            continue
        texts = memories.texts(store, line.stated_ids)
        # Of a line with several sentences, only those count that have words in common with the entry.
        related = [other for other, text in texts.items() if len(own & terms(text)) >= _TERMS_IN_COMMON]
        stated += related if related or line.speaker else texts  # A cited "yes" says nothing by itself.
        quoted += [] if texts or not own & terms(line.text) else [plain(without_marker(line.text))]
    family = store.column(SQL["family"], ids=[id, *stated, *store.column(SQL["sayings_in"], ids=[id, *stated])])
    return family, [*_wordings(store, family), *quoted]


def risk_of_forgetting(dream: Dream, prefix: str) -> str | None:
    """Return what to ask the owner first, if taking the text out of the block would end the host's trust in it."""
    return _risk(dream, doomed_ids(dream.store, prefix)) if dream.file.is_guarded() else None


def risk_of_forgetting_conversation(dream: Dream, conversation: str) -> str | None:
    return _risk(dream, drawn_from_conversation(dream.store, conversation)) if dream.file.is_guarded() else None


def _risk(dream: Dream, ids: list[str]) -> str | None:
    if not Traces(_wordings(dream.store, ids)).are_in("\n".join(dream.file.read().lines)):
        return None
    return (
        f"The text stands in {dream.file.path}. If slowwave removes it, the agent's host will stop loading that file "
        "after the agent's next edit. To avoid that, have the agent delete the line first."
    )


def drawn_from_conversation(store: Store, conversation: str) -> list[str]:
    """Return what goes with a conversation and may have been shown: entries, sayings, and passages with a history.

    Raises NotFoundError if the store knows nothing of the conversation.
    """
    paths = _paths_of(conversation)
    if one_line(conversation) != conversation or not (
        store.value(SQL["has_conversation"], conversation=conversation, paths=paths)
        or turns.is_forgotten(store, conversation)
    ):
        raise NotFoundError(
            f"No conversation in this workspace has the id {conversation!r}. `slowwave conversations` shows the ids."
        )
    return store.column(SQL["drawn_from_conversation"], conversation=conversation, paths=paths)


def forget(dream: Dream, prefix: str, delete_artifacts: DeleteArtifacts, *, risk_trust: bool = False) -> ForgetResult:
    def here() -> tuple[Traces | None, ForgetResult]:
        if ids := _unfinished_ids(dream.store, prefix):
            return None, ForgetResult(ids=ids, still_in=[], related=[], warnings=[])
        return _forget_here(dream, prefix, risk_trust=risk_trust)

    return _forget(dream, here, delete_artifacts, None if risk_trust else risk_of_forgetting(dream, prefix))


def forget_conversation(
    dream: Dream, conversation: str, delete_artifacts: DeleteArtifacts, *, risk_trust: bool = False
) -> ForgetResult:
    """Delete a conversation's turns and what was drawn from them. The same words may still be learnt elsewhere."""
    risk = None if risk_trust else risk_of_forgetting_conversation(dream, conversation)
    return _forget(dream, partial(_forget_conversation_here, dream, conversation, risk_trust), delete_artifacts, risk)


def _forget(
    dream: Dream,
    here: Callable[[], tuple[Traces | None, ForgetResult]],
    delete_artifacts: DeleteArtifacts,
    risk: str | None,
) -> ForgetResult:
    """Record a run in which `here` clears the store and the files, and then clear Prefect's artifacts."""
    dream.policy.require_enabled()
    if risk:
        raise InputError(f"Nothing was forgotten. {risk} To go on anyway, give risk_trust.")
    session, store = dream.session, dream.store
    with Run(session, "forget").recorded():
        # After an interrupted forget its text is gone and cannot be searched for, so every artifact is deleted.
        was_interrupted = store.saved(_UNFINISHED) is not None
        traces, result = here()
        try:
            delete_artifacts(lambda data: was_interrupted or traces is None or copies.shows_in_artifact(traces, data))
        except ServiceError as error:
            again = f"`slowwave forget {result.ids[0]}`" if result.ids else "the same command"
            raise ServiceError(
                f"The text is gone from the store and the files, but Prefect's artifacts may still hold it. {error} "
                f"To finish, run {again} again."
            ) from error
        store.save(_UNFINISHED, None)
    return result.model_copy(update={"warnings": session.warnings})


def _unfinished_ids(store: Store, prefix: str) -> list[str]:
    unfinished = store.saved(_UNFINISHED) or []
    named = prefix and any(id.startswith(prefix) for id in unfinished)
    return unfinished if named and not memories.any_id_starts_with(store, prefix) else []


def _forget_here(dream: Dream, prefix: str, *, risk_trust: bool) -> tuple[Traces, ForgetResult]:
    session, store = dream.session, dream.store
    _recognise_block(session, dream.file, dream.ingest)
    with session.transaction():
        store.lock_identities()
        family, wordings = _family(store, prefix)
        store.execute(SQL["add_tombstones"], ids=family, hashes=list(map(body_hash, wordings)))
        # An entry that was drawn from the text gets no tombstone, since the rest of it may be written again.
        drawn = erasure.entries_drawn_from(store, family, Traces(wordings))
        ids, worded = [*family, *drawn], [*_wordings(store, drawn), *edits.drawn_from(store, family)]
        in_notes = memories.by_body(store, list(map(body_hash, worded)))
        traces = Traces([*wordings, *(text for text in worded if body_hash(text) not in in_notes)])
        _archive(session, family, Reason.MANUAL)
        _archive(session, drawn, Reason.RETIRED)
        edits.fold(store)
    return traces, _erase(dream, ids, traces, risk_trust, lambda: erasure.blank_turns(store, ids, Traces(wordings)))


def _forget_conversation_here(dream: Dream, conversation: str, risk_trust: bool) -> tuple[Traces, ForgetResult]:
    session, store, paths = dream.session, dream.store, _paths_of(conversation)
    _recognise_block(session, dream.file, dream.ingest)
    with session.transaction():
        store.lock_identities()
        drawn, passages = drawn_from_conversation(store, conversation), turns.ids_in(store, conversation)
        in_note = store.table("turns").where(conversation=conversation, source="note").values("number", limit=1)
        # The passages' ids are kept out too, since an application or a host may send the same messages again.
        store.execute(SQL["add_tombstones"], ids=[], hashes=[turns.tombstone(conversation), *passages])
        traces = Traces(_wordings(store, drawn))
        _archive(session, drawn, Reason.RETIRED)

    def drop_citations() -> None:
        store.execute(SQL["uncite_conversation"], paths=paths, drawn=drawn)

    result = _erase(dream, list(dict.fromkeys([*drawn, *passages])), traces, risk_trust, drop_citations)
    still_in = [*(Place(path=conversation, line=line) for line in in_note), *result.still_in]
    return traces, result.model_copy(update={"still_in": still_in})


def _paths_of(conversation: str) -> list[str]:
    """Return the paths under which a conversation may be cited: its own, and that of the note which holds it."""
    return [path_of(conversation), conversation]


def _erase(dream: Dream, ids: list[str], traces: Traces, risk_trust: bool, first: Callable[[], None]) -> ForgetResult:
    """Take archived memories out of the files, and then delete them. `first` runs in the deleting transaction."""
    session, store = dream.session, dream.store
    dream.file.withdraw(risk_trust=risk_trust)
    copies.scrub_files(session, dream.notebook, dream.file, dream.cache, traces)
    spool.scrub(session, traces)
    with session.transaction():
        store.lock_identities()
        first()
        related = erasure.erase(store, ids, traces)
        store.save(_UNFINISHED, [*(store.saved(_UNFINISHED) or []), *ids])
    session.counts["forgotten"] = len(ids)
    session.warnings = [w.model_copy(update={"message": traces.redact(w.message)}) for w in session.warnings]
    still_in = copies.places_left(session, dream.notebook, dream.file, traces)
    return ForgetResult(ids=ids, still_in=still_in, related=related, warnings=[])


def _recognise_block(session: Session, file: MemoryFile, ingest: Ingest) -> None:
    """Take over a block that another store wrote. Otherwise the forgotten line would stay, as if hand-written."""
    # Always read the file. If it cannot be written, as during a Git merge, this raises before anything changes.
    if file.read().has_block and published(session.store) is None:
        ingest.catch_up()
        with session.store.holding(Lock.FILE):
            absorb_edits(session, file.read())


def _wordings(store: Store, ids: list[str]) -> list[str]:
    """Return every wording of these memories: in the store, in the notes and in the block."""
    written = [text for id, text in written_entries(store).items() if id in ids]
    stored = [text for text in store.column(SQL["wordings"], ids=ids) if text != withheld.STAND_IN]
    return stored + written + withheld.wordings(store, ids)


def _archive(session: Session, ids: list[str], reason: Reason) -> None:
    def archive(state: State) -> State:
        return states.archive(state, reason, session.now)

    archived = lifecycle.change(session, ids, archive, why="it is being forgotten")
    for id in set(ids) - archived.keys():
        lifecycle.replace_faulty(session.store, archive(State(id, session.rule, session.now, session.now)))
