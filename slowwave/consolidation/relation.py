"""How a later statement bears on an earlier one."""

from collections.abc import Mapping
from enum import StrEnum

from slowwave.text import words


class Relation(StrEnum):
    RESTATES = "restates"
    SUPERSEDES = "supersedes"
    CONFLICTS = "conflicts"
    UNRELATED = "unrelated"


def relate(
    earlier: str, later: str, similarity: float | None, *, rarity: Mapping[str, int] | None = None
) -> Relation:
    return Relation.RESTATES if words(earlier) == words(later) else Relation.UNRELATED


def announces_change(text: str) -> bool:
    return not {"now", "instead", "replaces"}.isdisjoint(words(text))
