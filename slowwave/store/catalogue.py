"""Looks up memories in the form in which they are shown to users."""

from collections.abc import Iterator, Sequence

from slowwave import reasons
from slowwave.errors import InputError, NotFoundError
from slowwave.model.state import PROTECTED
from slowwave.notes.secrets import screened
from slowwave.results import Memory
from slowwave.store.connections import Row
from slowwave.store.filters import NO_FILTER, Filter
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store
from slowwave.text import one_line

SQL = queries_beside(__file__)

_BATCH = 5000


def describe(store: Store, ids: Sequence[str], found_by: Filter = NO_FILTER) -> list[Memory]:
    """Return the memories with these ids, in the same order, skipping unknown ids.

    A memory that was stated several times shows the time and the metadata that met the filter `found_by`.
    """
    rows = {row["id"]: row for row in store.rows(SQL["describe"], ids=list(ids), **found_by.parameters)}
    if kept := [id for id, row in rows.items() if row.pop("was_kept")]:
        for changes in store.rows(SQL["as_kept"], ids=kept):
            rows[changes["id"]] |= changes
    for row in rows.values():
        if line := row.pop("turn_line"):
            row["sources"].append({"path": row["conversation"], "start_line": line, "end_line": line})
    if written := [id for id, row in rows.items() if row.pop("is_said") or row["section"]]:
        for place in store.rows(SQL["cited"], ids=written):
            rows[place.pop("memory_id")]["sources"].append(place)
    return [Memory(**rows[id], protected=rows[id]["reason"] in PROTECTED) for id in ids if id in rows]


def all_memories(
    store: Store, status: str | None = None, limit: int | None = None, offset: int = 0, only: Filter = NO_FILTER
) -> Iterator[Memory]:
    """Yield the memories in the order of their notes, oldest first, and then the suggestions, best first."""
    places = {row["id"]: place for place, row in enumerate(suggestions(store), 1)}
    passing = store.column(SQL["ids"].replace("{passes}", only.condition), status=status, **only.parameters)
    ids = sorted(passing, key=lambda id: places.get(id, 0))[offset:][:limit]
    for start in range(0, len(ids), _BATCH):
        yield from describe(store, ids[start : start + _BATCH], only)


def suggestions(store: Store, limit: int | None = None) -> list[Row]:
    """Return the memories that await the owner's approval, best first, with id, text, probability and reason."""
    rows = store.rows(SQL["suggestions"], limit=limit)
    return [row | {"reason": reasons.of_suggestion(row["rule"], row["observed"], row["probability"])} for row in rows]


def name_of(store: Store, id: str) -> str:
    """Return how a message names a memory: by its text in quotes, or by its id if it is gone.

    The text is whole, so that `forget` finds it in stored warnings.
    """
    text = store.value(SQL["text_of"], id=id)
    return f'"{screened(text)}"' if text else f"the memory {id}"


def resolve_id(store: Store, prefix: str) -> str:
    """Return the id of the memory that has this id or id prefix. Raises InputError if none or several do."""
    prefix = one_line(prefix)
    matches = store.rows(SQL["by_prefix"], prefix=prefix) if prefix else []
    if not matches:
        raise NotFoundError(f"No memory in this workspace has the id '{prefix}'. `slowwave list` shows the ids.")
    if len(matches) > 1 and matches[0]["id"] != prefix:
        listed = "".join(f"\n  {match['id']}  {match['text']}" for match in matches)
        raise InputError(f"Several ids start with '{prefix}'. Give more of the one that you mean:{listed}")
    return str(matches[0]["id"])
