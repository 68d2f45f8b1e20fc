"""The changes that wait for a person's word."""

from collections.abc import Collection

from slowwave.session import Session

_MARK = "proposals"


def discard_about(session: Session, ids: Collection[str]) -> None:
    """For `forget`: drop the proposals about these memories, and the earlier blocks that may quote them."""
    if waiting := session.store.mark(_MARK):
        session.store.set_mark(_MARK, [c for c in waiting if c["id"] not in ids and c["other_id"] not in ids] or None)
    session.store.set_mark("earlier_blocks", None)
