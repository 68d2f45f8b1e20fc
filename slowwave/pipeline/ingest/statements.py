"""A note's statements as the store takes them: judged, joined only where that is safe, and told apart."""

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
    """After a change of judge, every note counts as changed."""
    if judged_by_another(session.store, judge):
        with session.transaction():
            session.store.execute(SQL["expire"])
            session.store.save(_JUDGED_BY, None)


def judge_notes(store: Store, judge: Judge, notes: dict[str, Sequence[Statement]]) -> dict[str, Sequence[Judged]]:
    """Call before the notes' earlier sources are marked as lost."""
    store.save(_JUDGED_BY, judge.version)
    lists = [statement for statements in notes.values() for statement in statements if statement.items]
    hashes = {hash for joined in lists for hash in _part_hashes(joined)}
    apart = memories.forgotten(store, hashes) | set(store.column(SQL["decided"], hashes=list(hashes)))

    def parts(statement: Statement) -> Iterator[Statement]:
        """Joining must not undo what was decided about an item, or about the list when it was shorter."""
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
    """Those that were forgotten, with the items in place of a joined list."""
    parts = [part for whole in statements for part in (whole, *_parts(whole))]
    hashes = [{body_hash(part.body), body_hash(part.text)} for part in parts]
    gone = memories.forgotten(store, set().union(*hashes))
    return [item for part, own in zip(parts, hashes, strict=True) if own & gone for item in part.items or [part]]


def _beyond(joined: Statement, apart: set[str]) -> Iterator[Statement]:
    """The list as it was decided on, and the items that have been added around that."""
    start, end = next(span for span in reversed(_spans(joined)) if body_hash(_shortened(joined, *span).body) in apart)
    yield from (*joined.items[:start], _shortened(joined, start, end), *joined.items[end:])


def _part_hashes(joined: Statement) -> list[str]:
    return [body_hash(part.body) for part in _parts(joined)]


def _parts(joined: Statement) -> list[Statement]:
    return [*joined.items, *(_shortened(joined, *span) for span in _spans(joined))]


def _spans(joined: Statement) -> list[tuple[int, int]]:
    """Of the shorter lists within it, the longest last."""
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
