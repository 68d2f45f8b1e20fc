"""Which stored memory a statement is."""

from collections.abc import Collection, Sequence

from slowwave.notes.statement import Statement
from slowwave.store.memories import Known
from slowwave.text import normalise


def identify(
    statement: Statement,
    same_body: Sequence[Known],
    *,
    stood_here: Collection[str],
    subjects_here: Collection[str],
) -> Known | None:
    """Equal bodies are one memory, unless their subjects differ.

    `stood_here` are the ids that this note held before; `subjects_here` the normalised subjects under which
    it has this body now.
    """
    subject = normalise(statement.subject)
    for known in same_body:
        if normalise(known.subject) == subject:
            return known
    unclaimed = [known for known in same_body if normalise(known.subject) not in subjects_here]
    renamed = (known for known in unclaimed if known.id in stood_here)
    without_subject = (known for known in same_body if not (subject and known.subject))
    moved = (known for known in unclaimed if not known.has_source)
    return next(renamed, None) or next(without_subject, None) or next(moved, None)
