"""How a later statement bears on an earlier one."""

from collections.abc import Mapping
from enum import StrEnum

from slowwave.consolidation.claim import CHANGE, read_claim
from slowwave.consolidation.correction import Certainty, corrects
from slowwave.consolidation.restatement import restates


class Relation(StrEnum):
    RESTATES = "restates"
    """The same fact in other words."""
    SUPERSEDES = "supersedes"
    """Surely the same subject and attribute, with a new value."""
    CONFLICTS = "conflicts"
    """Probably so."""
    UNRELATED = "unrelated"


_FAR_APART = 0.1
_BY_CERTAINTY = {
    Certainty.NONE: Relation.UNRELATED,
    Certainty.PROBABLE: Relation.CONFLICTS,
    Certainty.SURE: Relation.SUPERSEDES,
}


def relate(earlier: str, later: str, similarity: float | None, *, rarity: Mapping[str, int] | None = None) -> Relation:
    """Judge a proposed pair.

    `similarity` is the cosine of the two embeddings, if there is a model. `rarity` says how many of
    the workspace's memories hold each of the pair's keys.
    """
    first, second = read_claim(earlier), read_claim(later)
    if first.stems.isdisjoint(second.stems):
        return Relation.UNRELATED
    if restates(first, second):
        return Relation.RESTATES
    certainty = corrects(first, second, rarity or {})
    # The default model reads no script but Latin, so only there does a low cosine mean anything.
    far_apart = similarity is not None and similarity < _FAR_APART and (earlier + later).isascii()
    return Relation.UNRELATED if far_apart else _BY_CERTAINTY[certainty]


def announces_change(text: str) -> bool:
    """Whether the text itself says that something has changed: "now", "moved to", "no longer"."""
    return not read_claim(text).marks.isdisjoint(CHANGE)
