"""What each of the owner's decisions does to the store.

The review page, the command line, the HTTP API, Python, hand edits of the block and replay all call `record`. It
writes to the memory's history like any other change, with the state that the memory had before.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from slowwave.model import state as states
from slowwave.model.state import Reason, State, Status
from slowwave.store import edits, entries, lessons, lifecycle, memories, withheld
from slowwave.store.merges import separate
from slowwave.store.queries import queries_beside
from slowwave.store.runs import proposals
from slowwave.store.runs.changes import Change
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

Decision = Literal["keep", "drop", "never", "pin", "unpin", "archive", "restore", "reword"]

_KEPT_ROOMS = "kept_rooms"
_BEFORE_REMOVAL = "before_removal"


class Effect(NamedTuple):
    why: str
    """The reason that the memory's history shows."""
    transition: Callable[[State, datetime], State]
    lesson: lessons.Kind | None = None
    wanted: bool = False
    """Whether the owner wants the memory in the file."""


def _make_own(state: State, now: datetime) -> State:
    """Pin words that the owner typed. They need no note to back them."""
    return states.pin(states.restore(replace(state, needs_note=False), now))


EFFECTS: dict[Decision, Effect] = {
    "keep": Effect("kept by the owner", lambda state, now: state, "approved", wanted=True),
    "drop": Effect("dropped by the owner", states.reject, "rejected"),
    "never": Effect("dropped by the owner", states.reject, "rejected"),
    "pin": Effect("pinned by hand", lambda state, now: states.pin(state), "pinned", wanted=True),
    "unpin": Effect("unpinned by hand", states.unpin),
    "archive": Effect("archived by hand", lambda state, now: states.archive(state, Reason.MANUAL, now)),
    "restore": Effect("restored by hand", lambda state, now: state, wanted=True),
    "reword": Effect("reworded by the owner", _make_own, "reworded", wanted=True),
}


def record(
    session: Session, decision: Decision, ids: Collection[str], *, text: str = "", why: str = ""
) -> dict[str, State]:
    """Apply a decision to these memories, and return the new states of those whose rows are sound.

    `text` is the new wording for "reword", and `why` replaces the usual reason. Call this in a transaction.
    """
    store, effect = session.store, EFFECTS[decision]
    why = why or effect.why
    store.lock_identities()
    lifecycle.lock(store, ids)
    in_play = {id: s for id, s in lifecycle.read(store, ids).items() if s.status is Status.ACTIVE and not s.rejected}
    if decision in ("drop", "never", "archive"):
        _save_before_removal(store, in_play.values())
    for id in ids:
        if decision == "restore" or (decision in ("keep", "reword") and id not in in_play):
            _bring_back(session, id)
        if effect.wanted:
            _put_back_as_before(session, id, wanted=decision == "restore" and id not in in_play)
        if decision == "reword":
            memories.reword(session, id, text, "hand", why)
    # Keeping changes no state, so it has to name its row in the history.
    action = "kept" if decision == "keep" else None
    decided = lifecycle.change(session, ids, lambda s: effect.transition(s, session.now), why=why, action=action)
    if effect.lesson:
        # A drop replaces any earlier lesson, but says nothing about similar lines.
        lessons.teach(session, ids, effect.lesson, withdrawn=decision == "drop")
    answered = proposals.discard_about(store, ids, as_successor=decision != "keep")
    if effect.wanted:
        entries.overrule(store, ids)
        entries.replace_now(session, [id for id, state in decided.items() if state.status is Status.ACTIVE])
        decline(session, [change for change in answered if change.id in ids and change.action != "promote"])
    return decided


def unkeep(session: Session, ids: Collection[str], why: str) -> None:
    """Take back the owner's keep, so that these memories are undecided again."""
    if ids:
        session.store.table("lessons").where(memory_id=list(ids), kind="approved").delete()
        lifecycle.change(session, ids, why=why, action="unkept")


def owners_lines(store: Store, *, kept_too: bool = True) -> set[str]:
    """Return the active memories that the owner has pinned, typed or reworded and, with `kept_too`, those kept."""
    return set(store.column(SQL["owners_lines"], kept_too=kept_too))


def removed_entries(store: Store) -> set[str]:
    """Return the memories that stood in the file until the owner dropped or archived them."""
    return {id for id, before in (store.saved(_BEFORE_REMOVAL) or {}).items() if before["promoted"]}


def decline(session: Session, changes: Sequence[Change]) -> None:
    """Reject proposed changes, in such a way that the next dream has no cause to propose them again."""

    def ids(*actions: str) -> list[str]:
        return [change.id for change in changes if change.action in actions]

    def retain(state: State) -> State:
        if state.status is Status.ARCHIVED:
            return state
        needs_note = state.needs_note and state.memory_id not in lost
        return replace(states.restore(replace(state, needs_note=needs_note), session.now), rejected=state.rejected)

    if not changes:
        return
    lost = set(ids("quarantine"))
    session.store.lock_identities()
    lifecycle.lock(session.store, [change.id for change in changes])
    record(session, "drop", ids("promote"))
    lifecycle.change(session, ids("archive", "quarantine"), retain, why="kept by the owner")
    keep_rooms(session, ids("demote"))
    entries.overrule(session.store, ids("demote", "supersede", "archive"))
    edits.overrule(session, ids("demote", "reword", "supersede"))
    pairs = [change.model_dump(include={"id", "other_id", "action"}) for change in changes if change.other_id]
    session.store.execute(SQL["dismiss"], rows=as_json(pairs))


def kept_rooms(session: Session) -> dict[str, str]:
    """Return the entries whose demotion the owner rejected or undid, each with the last day that it keeps its room."""
    today = session.today.isoformat()
    return {id: day for id, day in (session.store.saved(_KEPT_ROOMS) or {}).items() if day >= today}


def keep_rooms(session: Session, ids: Collection[str]) -> None:
    """Have ranking treat these entries like pinned ones for one half-life."""
    last_day = session.today + timedelta(days=session.rule.half_life_days)
    session.store.save(_KEPT_ROOMS, kept_rooms(session) | dict.fromkeys(ids, last_day.isoformat()) or None)


def _save_before_removal(store: Store, found: Collection[State]) -> None:
    """Save the pins, lessons and places in the file that a drop is about to end, so that it can be taken back."""
    if not found:
        return
    rows = store.table("lessons").where(memory_id=[state.memory_id for state in found])
    taught = {row.pop("memory_id"): row for row in rows.read("memory_id", "kind", "withdrawn")}
    saved = store.saved(_BEFORE_REMOVAL) or {}
    for state in found:
        id = state.memory_id
        saved[id] = {"pinned": state.pinned, "promoted": state.promoted, "lesson": taught.get(id)}
    store.save(_BEFORE_REMOVAL, {id: before for id, before in saved.items() if any(before.values())} or None)


def _put_back_as_before(session: Session, id: str, *, wanted: bool) -> None:
    """Discard what was saved when the memory was dropped or archived. If `wanted`, give it back its pin and lesson."""
    saved = session.store.saved(_BEFORE_REMOVAL) or {}
    if (before := saved.pop(id, None)) is None:
        return
    session.store.save(_BEFORE_REMOVAL, saved or None)
    if wanted and before["pinned"]:
        lifecycle.change(session, [id], states.pin, why=EFFECTS["restore"].why)
    if wanted and (lesson := before["lesson"]):
        lessons.teach(session, [id], lesson["kind"], withdrawn=lesson["withdrawn"])


def _bring_back(session: Session, id: str) -> None:
    """Make a memory active for a new period, whatever had retired it, and keep that from happening again."""
    store, rule, now = session.store, session.rule, session.now
    withheld.release(store, id)
    text = memories.texts(store, [id])[id]
    lifecycle.replace_faulty(store, State(id, rule, now, now, prior=1 / max(len(text), 1)))
    separate(session, id)
    edits.overrule(session, [id])
    lifecycle.change(session, [id], lambda s: replace(states.restore(s, now), rule=rule), why=EFFECTS["restore"].why)
