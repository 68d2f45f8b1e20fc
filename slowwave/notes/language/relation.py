"""Decides whether a later statement repeats, corrects or is unrelated to an earlier one."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import lru_cache, partial

from slowwave.model.fact import Fact
from slowwave.notes.language.claim import read_claim
from slowwave.notes.language.correction import Certainty, corrects
from slowwave.notes.language.restatement import restates
from slowwave.notes.language.subjects import name_different_things, names_more, same_subject


class Relation(StrEnum):
    RESTATES = "restates"
    """The later statement gives the same fact in other words."""
    SUPERSEDES = "supersedes"
    """The later statement clearly gives a new value for the same subject and attribute."""
    CONFLICTS = "conflicts"
    """The later statement probably corrects the earlier, but not surely enough to retire it."""
    UNRELATED = "unrelated"


_FAR_APART = 0.1
_BY_CERTAINTY = {
    Certainty.NONE: Relation.UNRELATED,
    Certainty.PROBABLE: Relation.CONFLICTS,
    Certainty.SURE: Relation.SUPERSEDES,
}
CORRECTIONS = (Relation.SUPERSEDES, Relation.CONFLICTS)


def relate(
    earlier: Fact,
    later: Fact,
    similarity: float | None,
    *,
    rarity: Mapping[str, int] | None = None,
    together: bool = False,
) -> Relation:
    """Return how a later fact relates to an earlier one.

    `similarity` is the cosine of their embeddings, if there is a model. `rarity` says how many of the workspace's
    memories have each of the pair's keys. Facts that were written `together` are both taken to be true, unless the
    later one announces a change.
    """
    if name_different_things(earlier, later):
        return Relation.UNRELATED
    relation = _under_subjects(earlier, later, partial(_by_words, similarity=similarity, rarity=rarity or {}))
    if relation in CORRECTIONS and together and not announces_change(earlier, later):
        return Relation.UNRELATED
    return relation


@lru_cache(maxsize=50_000)
def may_correct(earlier: Fact, later: Fact) -> bool:
    """Return whether the words alone allow a correction. The other inputs of `relate` can only rule one out."""
    return relate(earlier, later, None) in CORRECTIONS


def announces_change(earlier: Fact, later: Fact) -> bool:
    """Return whether the later fact's body says that something changed. A heading such as "Update" does not count."""
    return read_claim(later.body).announces_change_to(read_claim(earlier.text))


def _under_subjects(earlier: Fact, later: Fact, judge: Callable[[str, str], Relation]) -> Relation:
    if same_subject(earlier, later):
        # All lines of a section share its subject, so that is compared only if a body is little more than a value.
        relation = judge(earlier.body, later.body)
        if relation is Relation.UNRELATED and earlier.subject and (_is_terse(earlier.body) or _is_terse(later.body)):
            relation = judge(earlier.text, later.text)
            if relation is Relation.SUPERSEDES and not announces_change(earlier, later):
                return Relation.CONFLICTS  # A title may head a list of values.
        return relation
    if not (names_more(earlier, later) or names_more(later, earlier)):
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
    # The default model reads only Latin script, so a low cosine means nothing in any other.
    far_apart = similarity is not None and similarity < _FAR_APART and (earlier + later).isascii()
    return Relation.UNRELATED if far_apart else _BY_CERTAINTY[certainty]
