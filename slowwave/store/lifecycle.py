"""Changes memories' lifecycle rows. Apart from the sweep's bulk update, every change goes through here.

A change locks the row, applies a pure transition, computes the due time and records the decision, in one transaction.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import fields, replace

from slowwave.model.decay import RULE_VERSION, parse_rule
from slowwave.model.state import Grounding, Reason, State, Status, due, follow_notes
from slowwave.model.tally import Tally
from slowwave.store import catalogue
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

Transition = Callable[[State], State]

_TALLY_COLUMNS = [field.name for field in fields(Tally)]
_STATE_COLUMNS = [field.name for field in fields(State) if field.name not in ("tally", "grounding", "fades")]
_REASONS = {None: None} | {reason.value: reason for reason in Reason}
_FLAG_ACTIONS = {
    "promoted": ("demoted", "promoted"),
    "pinned": ("unpinned", "pinned"),
    "rejected": ("unrejected", "rejected"),
}
_STATUS_ACTIONS = {Status.ACTIVE: "restored", Status.QUARANTINED: "quarantined", Status.ARCHIVED: "archived"}


def lock(store: Store, ids: Collection[str]) -> None:
    """Lock these memories' lifecycle rows, always in id order so that transactions cannot deadlock."""
    store.execute(SQL["lock"], ids=list(ids))


def read(store: Store, ids: Collection[str]) -> dict[str, State]:
    """Return the states of these memories by id, leaving out faulty rows."""
    states = map(_state, store.rows(SQL["read"], ids=list(ids)))
    return {state.memory_id: state for state in states if state}


def change(
    session: Session,
    ids: Collection[str],
    transition: Transition = lambda state: state,
    *,
    why: str | Mapping[str, str] = "",
    touched: bool = False,
    action: str | None = None,
) -> dict[str, State]:
    """Apply a transition to each memory and return the new states. Faulty rows are set aside instead.

    `touched` means that the evidence or text changed, so the revision goes up even if the state stays the same.
    `action` names a decision to record in any case.
    """
    if not ids:
        return {}
    store = session.store
    lock(store, ids)
    # Read in a second statement, in order to see whatever the previous holder of the lock committed.
    earlier = read(store, ids)
    if len(earlier) < len(ids):
        set_aside(session, set(ids) - earlier.keys())
    states: dict[str, State] = {}
    rows: list[Row] = []
    decisions: list[Row] = []
    for id, before in earlier.items():
        after = follow_notes(transition(before), session.now)
        if touched or action or replace(after, compared=before.compared) != before:
            after = replace(after, revision=before.revision + 1)
        states[id] = after
        if after != before:
            rows.append(_row(after))
            reason = why if isinstance(why, str) else why.get(id, "")
            decisions += _decisions(session, before, after, reason, action)
    if rows:
        store.execute(SQL["update"], rows=as_json(rows), ids=list(states))
    store.insert("decisions", decisions)
    return states


def start(session: Session, states: Sequence[State], action: str, why: Mapping[str, str]) -> None:
    """Insert the lifecycle rows of new memories, and record a decision for each one that has a reason in `why`."""
    session.store.insert("lifecycle", [_row(state) for state in states])
    explained = [state for state in states if state.memory_id in why]
    session.store.insert("decisions", [_decision(session, s, action, why[s.memory_id]) for s in explained])
    session.counts[action] += len(states)


def replace_faulty(store: Store, state: State) -> bool:
    """Replace a memory's faulty row with a fresh state. Returns False if the row had not been set aside."""
    revision = store.value(SQL["clear_faulty"], id=state.memory_id)
    if revision is not None:
        fresh = replace(state, revision=max(revision, 0) + 1)
        store.execute(SQL["update"], rows=as_json([_row(fresh)]), ids=[state.memory_id])
    return revision is not None


def set_aside(session: Session, ids: Collection[str]) -> None:
    """Flag faulty rows so that sweeps and ranking skip them, and warn of each. Their status is left unchanged."""
    for row in session.store.rows(SQL["set_aside"], ids=list(ids), run=session.run_id, now=session.now):
        session.counts["set_aside"] += 1
        session.warn(
            "row_set_aside",
            f"The state of {catalogue.name_of(session.store, row['memory_id'])} is faulty ({row['reason']}), "
            "so it was set aside. "
            f"`slowwave restore {row['memory_id']}` gives it a fresh state.",
        )


def tally_of(row: Row) -> Tally:
    return Tally(*(row[column] for column in _TALLY_COLUMNS))


def _state(row: Row) -> State | None:
    rule = parse_rule(row["rule"])
    if rule is None or row["reason"] not in _REASONS:
        return None
    typed = {**row, "rule": rule, "status": Status(row["status"]), "reason": _REASONS[row["reason"]]}
    return State(
        **{column: typed[column] for column in _STATE_COLUMNS},
        tally=tally_of(row),
        grounding=Grounding(row["grounding"]),
        fades=row["fades"],
    )


def _row(state: State) -> Row:
    due_at, due_reason = due(state) or (None, None)
    uses = state.tally.credit + state.tally.sightings + 3 * state.tally.helpful
    return {column: getattr(state, column) for column in _STATE_COLUMNS} | {
        "rule": str(state.rule),
        "rule_version": RULE_VERSION,
        "due_at": due_at,
        "due_reason": due_reason,
        "merit": state.prior * (1 + math.log1p(uses)),
    }


def _decisions(session: Session, before: State, after: State, why: str, action: str | None) -> Iterator[Row]:
    actions = [action] if action else []
    if (before.status, before.reason) != (after.status, after.reason):
        actions.append(_STATUS_ACTIONS[after.status])
    for flag, names in _FLAG_ACTIONS.items():
        if getattr(before, flag) != getattr(after, flag):
            actions.append(names[getattr(after, flag)])
    if not actions:
        return
    earlier, later = _row(before), _row(after)
    changed = {column: earlier[column] for column in _STATE_COLUMNS if earlier[column] != later[column]}
    cause = after.reason if after.reason != before.reason else None
    reason = ": ".join(filter(None, [cause, why])) or "its note is back"
    for name in dict.fromkeys(actions):
        session.counts[name] += 1
        yield _decision(session, after, name, reason) | {"before": changed}


def _decision(session: Session, state: State, action: str, reason: str) -> Row:
    return {
        "memory_id": state.memory_id,
        "revision": state.revision,
        "action": action,
        "reason": reason,
        "run_id": session.run_id,
        "at": session.now,
    }
