"""Decides whether a later statement repeats, corrects or is unrelated to an earlier one.

A correction counts only if it repeats the earlier sentence with another value. Finding any other is the editor's job.
"""

from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import takewhile

from slowwave.model.fact import Fact
from slowwave.notes.language.claim import CALENDAR, Claim, Value, read_claim, weight
from slowwave.notes.language.restatement import restates, same_frame
from slowwave.notes.language.subjects import name_different_things, names_more, same_subject


class Relation(StrEnum):
    RESTATES = "restates"
    """The later statement gives the same fact in other words."""
    SUPERSEDES = "supersedes"
    """The later statement repeats the earlier with a new value, and says that it has changed."""
    CONFLICTS = "conflicts"
    """The two look like an old and a new version of one fact, but both may be true."""
    UNRELATED = "unrelated"


CORRECTIONS = (Relation.SUPERSEDES, Relation.CONFLICTS)

_NOT_A_CORRECTION = frozenset({"also", "passing", "unsure", "question"})
_LONGEST_ENDING = 3


@lru_cache(maxsize=50_000)
def relate(earlier: Fact, later: Fact, *, together: bool = False) -> Relation:
    """Return how a later fact relates to an earlier one.

    Facts that were written `together` are both taken to be true, unless the later one announces a change.
    """
    if name_different_things(earlier, later):
        return Relation.UNRELATED
    if same_subject(earlier, later):
        relation = _by_words(earlier.body, later.body)
    elif names_more(earlier, later) or names_more(later, earlier):  # One of them may be about something else.
        relation = Relation.CONFLICTS if _by_words(earlier.body, later.body) in CORRECTIONS else Relation.UNRELATED
    else:
        relation = _by_words(earlier.text, later.text)
    if relation in CORRECTIONS and together and not announces_change(earlier, later):
        return Relation.UNRELATED
    return relation


def announces_change(earlier: Fact, later: Fact) -> bool:
    """Return whether the later fact's body says that something changed. A heading such as "Update" does not count."""
    return read_claim(later.body).announces_change_to(read_claim(earlier.text))


def _by_words(earlier_text: str, later_text: str) -> Relation:
    earlier, later = read_claim(earlier_text), read_claim(later_text)
    if restates(earlier, later):
        return Relation.RESTATES
    announced = later.announces_change_to(earlier)
    # What happened once stays true, whatever happens later.
    is_event = ("past" in earlier.marks and "changed" not in earlier.marks) or ("past" in later.marks and not announced)
    if is_event or "passing" in earlier.marks or later.marks & _NOT_A_CORRECTION:
        return Relation.UNRELATED
    if earlier.negations != later.negations:
        return Relation.CONFLICTS if _denies(earlier, later) else Relation.UNRELATED
    if earlier.negations:
        return Relation.UNRELATED
    if same_frame(earlier, later):
        return _with_new_value(earlier, later, announced=announced)
    return _with_new_ending(earlier, later)


def _denies(earlier: Claim, later: Claim) -> bool:
    """Return whether one claim is the other with a negation, as in "Mira is allergic" and "Mira is not allergic"."""
    return same_frame(earlier, later) and not _only_in(later.values, earlier.values)


def _with_new_value(earlier: Claim, later: Claim, *, announced: bool) -> Relation:
    """Compare claims that have the same words, such as "Standup is at 09:30" and "Standup is now at 10:15"."""
    old, new = _only_in(earlier.values, later.values), _only_in(later.values, earlier.values)
    if not old or {value.kind for value in old} != {value.kind for value in new}:
        return Relation.UNRELATED
    if announced:
        return Relation.SUPERSEDES if len(old) == len(new) == 1 else Relation.CONFLICTS
    # Dates, links and a time that opens a line tell the members of a series apart.
    is_series = old[0].kind in {*CALENDAR, "address"} or old[0].at < earlier.words[0].at
    is_swap = len(old) == len(new) == 1 and old[0].role == new[0].role
    return Relation.CONFLICTS if is_swap and not (is_series or _takes_many(earlier)) else Relation.UNRELATED


def _with_new_ending(earlier: Claim, later: Claim) -> Relation:
    """Compare claims that differ only in their last words, such as "Ann lives in Oslo" and "Ann lives in Bergen"."""
    pairs = zip(earlier.words, later.words, strict=False)
    opening = [word for word, _ in takewhile(lambda pair: pair[0].stem == pair[1].stem, pairs)]
    old, new = earlier.words[len(opening) :], later.words[len(opening) :]
    if weight(opening) < 2 or not (old and new) or max(weight(old), weight(new)) > _LONGEST_ENDING:
        return Relation.UNRELATED
    if _only_in(earlier.values, later.values) or any(word.stem in later.stems for word in old):
        return Relation.UNRELATED
    if all(word.stem in later.replaced for word in old):  # "Tom prefers tea", then "Tom prefers coffee, not tea".
        return Relation.SUPERSEDES
    # A name at the end is a value. One that continues another name, as in "Project Atlas", says what is meant.
    swaps_name = opening[-1].kind != "name" and all(word.kind == "name" for word in (*old, *new))
    is_label = any(clause.marks.get("colon") == old[0].at - 1 for clause in earlier.clauses)
    return Relation.CONFLICTS if swaps_name and not (is_label or _takes_many(earlier)) else Relation.UNRELATED


def _only_in(values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
    amounts = {value.amount for value in others}
    return [value for value in values if value.amount not in amounts]


def _takes_many(claim: Claim) -> bool:
    """Return whether the claim has a verb such as "speaks", of which several statements can be true at once."""
    return any(word.kind == "many" for word in claim.words)
