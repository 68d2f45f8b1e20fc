"""`forget`: remove a text from everything that slowwave controls, and keep it from coming back.

The rows go late, because the text is needed to find its copies. So a `forget` that is cut short before
that can simply be repeated; for the one step after it, a mark stands in for the rows.
"""

from collections.abc import Callable

from slowwave.errors import ServiceError
from slowwave.ingest.stage import catch_up
from slowwave.language.traces import Traces
from slowwave.memory_file.edits import absorb_edits
from slowwave.memory_file.file import read_target, withdraw
from slowwave.memory_file.published import published
from slowwave.model import state as states
from slowwave.model.decay import Rule
from slowwave.model.state import Reason, State
from slowwave.repair import copies, erasure
from slowwave.results import ForgetResult
from slowwave.runs.run import Run
from slowwave.session import Session
from slowwave.store import catalogue, lifecycle, withheld
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock
from slowwave.text import body_hash

SQL = queries_beside(__file__)

_UNFINISHED = "forgetting"

DeleteArtifacts = Callable[[Callable[[object], bool]], object]
"""Deletes those of the workspace's artifacts and logs in Prefect whose text the given test chooses."""


def doomed_ids(session: Session, prefix: str) -> list[str]:
    """What forgetting this memory removes, itself first. Nothing, if only Prefect's artifacts are left to do."""
    if _unfinished_ids(session, prefix):
        return []
    id = catalogue.resolve_id(session.store, prefix)
    return session.store.column(SQL["family"], id=id)


def forget(session: Session, prefix: str, delete_artifacts: DeleteArtifacts) -> ForgetResult:
    session.require_enabled()
    store = session.store
    with Run(session, "forget").recorded():
        # The text of an unfinished one is gone, so no artifact can be told free of it.
        sweeping = store.mark(_UNFINISHED) is not None
        if ids := _unfinished_ids(session, prefix):
            traces, result = None, ForgetResult(ids=ids, still_in=[], related=[], warnings=[])
        else:
            traces, result = _forget_here(session, prefix)
        try:
            delete_artifacts(lambda data: sweeping or traces is None or copies.shows_in_artifact(traces, data))
        except ServiceError as error:
            raise ServiceError(
                f"The text is gone from the store and the files, but Prefect's artifacts may still hold it. {error} "
                f"To finish, run `slowwave forget {result.ids[0]}` again."
            ) from error
        store.set_mark(_UNFINISHED, None)
    return result.model_copy(update={"warnings": session.warnings})


def _unfinished_ids(session: Session, prefix: str) -> list[str]:
    unfinished = session.store.mark(_UNFINISHED) or []
    named = prefix and any(id.startswith(prefix) for id in unfinished)
    return unfinished if named and not session.store.value(SQL["any_with_prefix"], prefix=prefix) else []


def _forget_here(session: Session, prefix: str) -> tuple[Traces, ForgetResult]:
    store = session.store
    _recognise_block(session)
    with session.transaction():
        store.lock_identities()
        ids = doomed_ids(session, prefix)
        traces = Traces(_wordings(session, ids))
        store.execute(SQL["add_tombstones"], ids=ids, hashes=[body_hash(text) for text in traces.texts])
        _archive(session, ids)
    withdraw(session)
    copies.scrub_files(session, traces)
    with session.transaction():
        store.lock_identities()
        related = erasure.erase(session, ids, traces)
        store.set_mark(_UNFINISHED, [*(store.mark(_UNFINISHED) or []), *ids])
    session.counts["forgotten"] = len(ids)
    session.warnings = [w.model_copy(update={"message": traces.redact(w.message)}) for w in session.warnings]
    still_in = copies.places_left(session, traces)
    return traces, ForgetResult(ids=ids, still_in=still_in, related=related, warnings=[])


def _recognise_block(session: Session) -> None:
    """A block that another store wrote must become ours, or its line would pass for hand-written."""
    # Read in any case: a file that cannot be written, as in a git merge, must stop it before anything changes.
    if session.target and read_target(session).has_block and published(session.store) is None:
        catch_up(session)
        with session.store.holding(Lock.FILE):
            absorb_edits(session, read_target(session))


def _wordings(session: Session, ids: list[str]) -> list[str]:
    """As stored, as the notes have it, and as MEMORY.md does."""
    written = published(session.store)
    entries = [text for id, text in written.entries.items() if id in ids] if written else []
    stored = [text for text in session.store.column(SQL["wordings"], ids=ids) if text != withheld.STAND_IN]
    return stored + entries + withheld.wordings(session.store, ids)


def _archive(session: Session, ids: list[str]) -> None:
    def archive(state: State) -> State:
        return states.archive(state, Reason.MANUAL, session.now)

    archived = lifecycle.change(session, ids, archive, why="it is being forgotten")
    for id in set(ids) - archived.keys():
        lifecycle.replace_faulty(session, archive(State(id, Rule.of(session.policy), session.now, session.now)))
