"""The changes that wait for a person's word. They are stored without their texts."""

from collections.abc import Collection, Sequence

from slowwave.memory_file.earlier import discard_earlier_blocks
from slowwave.runs.changes import Change
from slowwave.session import Session

_MARK = "proposals"
_DECIDED_BY = {"repair": {"quarantine"}, "promote": {"promote", "demote", "merge", "supersede"}, "sweep": {"archive"}}


def waiting(session: Session) -> list[Change]:
    return [Change.model_validate(change) for change in session.store.mark(_MARK) or []]


def replace_all(session: Session, changes: Sequence[Change]) -> None:
    session.store.set_mark(_MARK, [change.model_dump(exclude={"text", "other_text"}) for change in changes] or None)


def renew(session: Session, verb: str, changes: Sequence[Change]) -> None:
    """A verb that is only part of a dream leaves the other parts' proposals, about other memories, waiting."""
    ids = {change.id for change in changes}
    others = [] if verb == "dream" else [c for c in waiting(session) if c.action not in _DECIDED_BY[verb]]
    replace_all(session, [*changes, *(change for change in others if change.id not in ids)])


def discard_about(session: Session, ids: Collection[str]) -> None:
    """For `forget`: drop the proposals about these memories, and the earlier blocks, which may quote them."""
    replace_all(session, [change for change in waiting(session) if change.id not in ids and change.other_id not in ids])
    discard_earlier_blocks(session.store)
