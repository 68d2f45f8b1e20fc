"""Where a bounded or interrupted sweep stopped."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from slowwave.errors import InputError
from slowwave.session import Session

MARK = "sweep_cursor"


class Cursor(BaseModel, frozen=True):
    version: Literal[1] = 1
    scope: str
    """The salt of the workspace that it belongs to."""
    due_at: AwareDatetime = datetime.min.replace(tzinfo=UTC)
    memory_id: str = ""


def saved_cursor(session: Session) -> Cursor | None:
    if (saved := session.store.mark(MARK)) is None:
        return None
    remedy = "Nothing was archived. Run `slowwave sweep --restart` to start from the beginning."
    try:
        cursor = Cursor.model_validate(saved)
    except ValidationError:
        raise InputError(f"The saved sweep cursor is corrupt, or from a newer slowwave. {remedy}") from None
    if cursor.scope != session.workspace.salt:
        raise InputError(f"The saved sweep cursor belongs to another workspace. {remedy}")
    return cursor
