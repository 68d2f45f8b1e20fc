"""Proposals are the changes that wait for the owner's approval. They are stored without their texts."""

from collections.abc import Collection, Sequence

from slowwave.results import RunResult
from slowwave.store.runs.changes import Change
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import counted

_KEY = "proposals"
_HOUSEKEEPING = ("dangling", "invalid", "restored")
_OF_PROMOTION = {"promote", "demote", "reword", "merge", "supersede", "move", "link"}
_DECIDED_BY = {"repair": {"quarantine"}, "promote": _OF_PROMOTION, "edit": _OF_PROMOTION, "sweep": {"archive"}}


def waiting(store: Store) -> list[Change]:
    return [Change.model_validate(change) for change in store.saved(_KEY) or []]


def replace_all(store: Store, changes: Sequence[Change]) -> None:
    store.save(_KEY, [change.model_dump(exclude={"text", "other_text"}) for change in changes] or None)


def renew(store: Store, verb: str, changes: Sequence[Change]) -> None:
    """Store a verb's proposals in place of its earlier ones. Those that only other verbs make go on waiting."""
    ids = {change.id for change in changes}
    others = [] if verb == "dream" else [c for c in waiting(store) if c.action not in _DECIDED_BY[verb]]
    replace_all(store, [*changes, *(change for change in others if change.id not in ids)])


def discard_about(store: Store, ids: Collection[str], *, as_successor: bool = True) -> list[Change]:
    """Remove and return the proposals about these memories, by default also those in which one replaces another."""
    kept, removed = list[Change](), list[Change]()
    for change in waiting(store):
        (removed if change.id in ids or (as_successor and change.other_id in ids) else kept).append(change)
    if removed:
        replace_all(store, kept)
    return removed


def announce(session: Session, dry_run: RunResult, changes: Sequence[Change]) -> None:
    """Count the proposals, pass on the dry run's warnings, and tell the owner that a review is due."""
    session.counts["proposed"] = len(changes)
    for warning in dry_run.warnings:
        session.warn(warning.code, warning.message)
    if changes:
        session.warn(
            "review_pending",
            f"The policy asks for review, so this {dry_run.verb} only proposed. `slowwave review` goes through its "
            f"{counted(len(changes), 'change')}.",
        )
    elif dry_run.verb == "repair" and any(dry_run.counts.get(name) for name in _HOUSEKEEPING):
        session.warn(
            "review_pending",
            "The policy asks for review, so this repair changed nothing. What it found needs no choice; "
            "`slowwave repair --skip-review` sees to it.",
        )
