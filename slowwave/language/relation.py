"""How a later statement bears on an earlier one."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import partial

from slowwave.language.claim import CHANGE, read_claim
from slowwave.language.correction import Certainty, corrects
from slowwave.language.restatement import restates
from slowwave.language.subjects import Parts, name_different_things, split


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
CORRECTIONS = (Relation.SUPERSEDES, Relation.CONFLICTS)


def relate(
    earlier: str,
    later: str,
    similarity: float | None,
    *,
    rarity: Mapping[str, int] | None = None,
    subjects: tuple[str, str] = ("", ""),
    together: bool = False,
) -> Relation:
    """Judge a proposed pair.

    `similarity` is the cosine of the two embeddings, if there is a model. `rarity` says how many of the workspace's
    memories hold each of the pair's keys. `subjects` are what the texts open with, as in "Staging: The port is 22".
    Texts that were written `together` were both meant, unless the later announces a change.
    """
    one, other = split(earlier, subjects[0]), split(later, subjects[1])
    if name_different_things(one, other):
        return Relation.UNRELATED
    relation = _under_subjects(one, other, partial(_by_words, similarity=similarity, rarity=rarity or {}))
    if relation in CORRECTIONS and together and not announces_change(other.body):
        return Relation.UNRELATED
    return relation


def _under_subjects(earlier: Parts, later: Parts, judge: Callable[[str, str], Relation]) -> Relation:
    if earlier.names == later.names:
        # All lines of a section share its words, so those count only where a body is little more than a value.
        relation = judge(earlier.body, later.body)
        if relation is Relation.UNRELATED and earlier.names and (_is_terse(earlier.body) or _is_terse(later.body)):
            relation = judge(earlier.text, later.text)
            if relation is Relation.SUPERSEDES and not announces_change(later.body):
                return Relation.CONFLICTS  # A title may head a list of values.
        return relation
    if not (earlier.names_more_than(later) or later.names_more_than(earlier)):
        return judge(earlier.text, later.text)
    # One may be about something else, so nothing is sure.
    return Relation.CONFLICTS if judge(earlier.body, later.body) in CORRECTIONS else Relation.UNRELATED


def _is_terse(body: str) -> bool:
    return len(read_claim(body).words) <= 1


def _by_words(earlier: str, later: str, similarity: float | None, rarity: Mapping[str, int]) -> Relation:
    first, second = read_claim(earlier), read_claim(later)
    if first.stems.isdisjoint(second.stems):
        return Relation.UNRELATED
    if restates(first, second):
        return Relation.RESTATES
    certainty = corrects(first, second, rarity)
    # The default model reads no script but Latin, so only there does a low cosine mean anything.
    far_apart = similarity is not None and similarity < _FAR_APART and (earlier + later).isascii()
    return Relation.UNRELATED if far_apart else _BY_CERTAINTY[certainty]


def announces_change(text: str) -> bool:
    """Whether the text itself says that something has changed: "now", "moved to", "no longer"."""
    return not read_claim(text).marks.isdisjoint(CHANGE)
