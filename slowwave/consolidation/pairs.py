"""Judging pairs of stored memories, without acting on them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from slowwave.consolidation.relation import Relation, announces_change, relate
from slowwave.store.connections import Row
from slowwave.store.queries import queries_beside
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)


class Pair(NamedTuple):
    earlier_id: str
    later_id: str
    relation: Relation


def related(store: Store, proposals: Iterable[tuple[str, str]], rarity: Mapping[str, int]) -> list[Pair]:
    """Those of the proposed pairs, each given in either order, in which one memory bears on the other."""
    rows = store.rows(SQL["pairs"], rows=as_json([{"a": a, "b": b} for a, b in proposals]))
    pairs = (_judge(row, rarity) for row in rows)
    return [pair for pair in pairs if pair.relation is not Relation.UNRELATED]


def _judge(row: Row, rarity: Mapping[str, int]) -> Pair:
    first, second = "earlier", "later"
    if row["together"] and row["same_line"] and announces_change(row[first]) and not announces_change(row[second]):
        first, second = second, first  # Written at one instant, so only the words tell the order.
    subjects = row[f"{first}_subject"], row[f"{second}_subject"]
    relation = relate(
        row[first], row[second], row["similarity"], rarity=rarity, subjects=subjects, together=row["together"]
    )
    return Pair(row[f"{first}_id"], row[f"{second}_id"], relation)
