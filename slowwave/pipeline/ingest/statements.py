"""Scores a note's statements, splits joined lists where needed, and matches statements to stored memories."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from slowwave.model.protocols import Judge, Judged
from slowwave.model.statement import Statement
from slowwave.notes.lists import SEPARATOR
from slowwave.store import memories
from slowwave.store.memories import Known
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.store.store import Store
from slowwave.text import body_hash, normalise

SQL = queries_beside(__file__)

_JUDGED_BY = "notes_judged_by"


def judged_by_another(store: Store, judge: Judge) -> bool:
    return store.saved(_JUDGED_BY) not in (None, judge.version)


def expire_judgements(session: Session, judge: Judge) -> None:
    """Mark every note as changed if the judge's version has changed, so that all are scored again."""
    if judged_by_another(session.store, judge):
        with session.transaction():
            session.store.execute(SQL["expire"])
            session.store.save(_JUDGED_BY, None)


def judge_notes(store: Store, judge: Judge, notes: dict[str, Sequence[Statement]]) -> dict[str, Sequence[Judged]]:
    """Score each note's statements with the judge. Call this before the notes' old source lines are flagged as lost."""
    store.save(_JUDGED_BY, judge.version)
    lists = [statement for statements in notes.values() for statement in statements if statement.items]
    hashes = {hash for joined in lists for hash in _part_hashes(joined)}
    apart = memories.forgotten(store, hashes) | set(store.column(SQL["decided"], hashes=list(hashes)))

    def parts(statement: Statement) -> Iterator[Statement]:
        """Yield the statement, or its parts if it is a joined list with a part that a person already decided on."""
        if apart.isdisjoint(_part_hashes(statement)):
            yield statement
        elif apart.isdisjoint(body_hash(item.body) for item in statement.items):
            yield from _beyond(statement, apart)
        else:
            yield from statement.items

    return {
        path: judge.judge(path, [part for statement in statements for part in parts(statement)])
        for path, statements in notes.items()
    }


def forgotten_among(store: Store, statements: Sequence[Statement]) -> list[Statement]:
    """Return the statements that the owner has had forgotten. A joined list is returned as its separate items."""
    parts = [part for whole in statements for part in (whole, *_parts(whole))]
    hashes = [{body_hash(part.body), body_hash(part.text)} for part in parts]
    gone = memories.forgotten(store, set().union(*hashes))
    return [item for part, own in zip(parts, hashes, strict=True) if own & gone for item in part.items or [part]]


def _beyond(joined: Statement, apart: set[str]) -> Iterator[Statement]:
    """Split a joined list into the shorter list that was decided on, and the items added around it since."""
    start, end = next(span for span in reversed(_spans(joined)) if body_hash(_shortened(joined, *span).body) in apart)
    yield from (*joined.items[:start], _shortened(joined, start, end), *joined.items[end:])


def _part_hashes(joined: Statement) -> list[str]:
    return [body_hash(part.body) for part in _parts(joined)]


def _parts(joined: Statement) -> list[Statement]:
    return [*joined.items, *(_shortened(joined, *span) for span in _spans(joined))]


def _spans(joined: Statement) -> list[tuple[int, int]]:
    """Return the (start, end) of every shorter run of two or more items in a joined list, the longest last."""
    count = len(joined.items)
    spans = [(start, end) for start, end in combinations(range(count + 1), 2) if 1 < end - start < count]
    return sorted(spans, key=lambda span: span[1] - span[0])


def _shortened(joined: Statement, start: int, end: int) -> Statement:
    items = joined.items[start:end]
    whole, part = (SEPARATOR.join(item.body for item in each) for each in (joined.items, items))
    text, body = (each.removesuffix(whole) + part for each in (joined.text, joined.body))
    return replace(joined, text=text, body=body, end_line=items[-1].end_line, items=items)


def identify(
    statement: Statement,
    same_body: Sequence[Known],
    *,
    stood_here: Collection[str],
    subjects_here: Collection[str],
) -> Known | None:
    """Return the stored memory that a statement is, or None. Equal bodies match unless their subjects differ.

    `stood_here` has the ids of the memories that this note contained before. `subjects_here` has the normalised
    subjects under which the note now has this body.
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
