"""Whether a line of MEMORY.md already says what another would.

This only keeps a line out of the file, and is asked anew each night, so it is bolder than a merge. Likeness proposes,
and anything that sets the two apart overrules it: "is allergic" and "is not allergic" are very much alike.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations

from slowwave.language.claim import CALENDAR, CHANGE, Claim, Word, read_claim, weight
from slowwave.language.likeness import cut_up, likeness
from slowwave.language.restatement import restates, same_frame
from slowwave.language.subjects import name_different_things, split_at_label, without_common_label

LIKELY = 0.3
_FEW_WORDS = 5
_PLAIN = frozenset({"pronoun", "optional", "symbol"})


@lru_cache(maxsize=50_000)
def repeats(said: str, text: str) -> bool:
    if restates(read_claim(said), read_claim(text)):
        return True
    return likeness(said, text) >= LIKELY and not any(differences(said, text))


def differences(said: str, text: str) -> Iterator[str]:
    """The reasons to think that the text tells something else, however alike the two are."""
    if name_different_things(split_at_label(said), split_at_label(text)):
        yield "subject"
    said, text = without_common_label(said, text)
    first, second = read_claim(said), read_claim(text)
    own, others = cut_up(text), cut_up(said)
    if own.values - others.values and others.values - own.values:
        yield "value"
    if bool(first.negations) != bool(second.negations):
        yield "negation"
    if _names(first) - second.stems and _names(second) - first.stems:
        yield "name"
    if (second.marks - first.marks) & CHANGE and own.stems - others.stems and others.stems - own.stems:
        yield "change"
    if _swaps_words(first, second):
        yield "word"
    if _swaps_roles(first, second):
        yield "role"
    if (differing := first.stems ^ second.stems) and all(stem.startswith("#") for stem in differing):
        yield "label"
    if _adds(first, second):
        yield "news"
    if "passing" in first.marks:
        yield "day"


def _adds(said: Claim, text: Claim) -> bool:
    """In a short line every word counts: "allergic to nuts and shellfish". A long one may be wordier."""
    new = [word for word in _own(text, said) if word.kind not in _PLAIN]
    amounts = {value.amount for value in said.values}
    if any(value.amount not in amounts and value.kind not in CALENDAR for value in text.values):
        return True
    if weight(text.words) <= _FEW_WORDS:
        return bool(new)
    return weight(new) > min(2 * weight(_own(said, text)), weight(text.words) / 3)


def _own(claim: Claim, other: Claim) -> list[Word]:
    return [word for word in claim.words if word.stem not in other.stems]


def _names(claim: Claim) -> set[str]:
    return {word.stem for word in claim.words if word.kind == "name"}


def _swaps_words(first: Claim, second: Claim) -> bool:
    """Whether one has a word or two where the other has others, as "opens at nine" and "closes at nine" do.

    A synonym looks just the same, and is given up.
    """
    if min(weight(_own(first, second)), weight(_own(second, first))) > 2:
        return False  # worded freely, so that the places of words say little
    one, other = [word.stem for word in first.words], [word.stem for word in second.words]
    for change, start, end, other_start, other_end in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        old = [word for word in first.words[start:end] if word.stem not in second.stems]
        new = [word for word in second.words[other_start:other_end] if word.stem not in first.stems]
        if change == "replace" and old and new and max(weight(old), weight(new)) <= 2:
            return True
    return False


def _swaps_roles(first: Claim, second: Claim) -> bool:
    """ "Ann reports to Bo" is not "Bo reports to Ann"."""
    place = {word.stem: at for at, word in enumerate(second.words)}
    shared = [word for word in first.words if word.stem in place]
    if weight(shared) > _FEW_WORDS:
        return False
    if first.stems == second.stems:
        return not same_frame(first, second)
    return any(a > b > c for a, b, c in combinations([place[word.stem] for word in shared], 3))
