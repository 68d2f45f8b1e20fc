"""Gathers what speaks for a memory's place in the file, so that the owner can be told in a sentence."""

from collections.abc import Collection

from slowwave import reasons
from slowwave.notes.judge.features import features
from slowwave.notes.language.orders import is_order
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store

SQL = queries_beside(__file__)

_KINDS = {"kind:preference": "preference", "kind:settled": "decision", "kind:habit": "habit"}
"""The judge's features that say what kind of line it is, most telling first."""


def why_in_file(store: Store, ids: Collection[str]) -> dict[str, str]:
    """Return the sentence that says why each of these memories is, or would be, in the file."""
    return {row["id"]: reasons.of_entry(_merits(row)) for row in store.rows(SQL["merits"], ids=list(ids))}


def _merits(row: Row) -> reasons.Merits:
    noted = row["days_noted"], row["last_noted"]
    return reasons.Merits(row["owner_did"], row["kind"] or _kind_of(row), *noted, row["days_used"], row["expires"])


def _kind_of(row: Row) -> str | None:
    """Tell the kind of a memory to which no editor gave one, from the signs that its score rests on."""
    if row["origin"] == "write":
        return "written"
    if is_order(row["text"]):
        return "rule"
    found = frozenset() if row["origin"] == "editor" else features(row["text"])
    return next((kind for feature, kind in _KINDS.items() if feature in found), None)
