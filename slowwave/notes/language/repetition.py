"""Decides whether a line of MEMORY.md already says what another line would.

This only keeps a line out of the file, and is decided again each night, so it is bolder than a merge. Similar lines
count as repeats unless a specific difference is found, as between "is allergic" and "is not allergic".
"""

import json
import math
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache, lru_cache
from importlib.resources import files
from itertools import combinations, pairwise
from typing import NamedTuple

from slowwave.notes.language.claim import CALENDAR, CHANGE, Claim, Word, read_claim, weight
from slowwave.notes.language.keys import terms_of
from slowwave.notes.language.restatement import restates, same_frame
from slowwave.notes.language.subjects import name_different_things, split_at_label, without_common_label
from slowwave.text import normalise, terms, words

LIKELY = 0.3
_GRAM = 4
_LEAST_SHARED = 2
_LEAST_SHARE = 0.3
_FEW_WORDS = 5
_PLAIN = frozenset({"pronoun", "optional", "symbol"})


class Pieces(NamedTuple):
    """A text split into several kinds of units, for measuring its overlap with another."""

    stems: frozenset[str]
    values: frozenset[str]
    terms: frozenset[str]
    word_pairs: frozenset[str]
    letters: frozenset[str]


@lru_cache(maxsize=4096)
def overlap_units(text: str) -> Pieces:
    claim, plain = read_claim(text), normalise(text)
    values = {value.amount for value in claim.values} | {word.stem for word in claim.words if word.kind == "label"}
    return Pieces(
        frozenset(terms_of(claim.words)) | values,
        frozenset(values),
        frozenset(terms(plain)),
        frozenset(map(" ".join, pairwise(words(plain)))),
        frozenset(plain[at : at + _GRAM] for at in range(len(plain) - _GRAM + 1)),
    )


def likeness(one: str, other: str) -> float:
    """Return the chance that two texts state the same fact, from a logistic model (`benchmarks/pairs/fit.py`)."""
    found = features(one, other)
    return probability(found, weights()) if found else 0.0


def features(one: str, other: str) -> dict[str, float]:
    """Return features that measure the overlap of two texts, or none if they have too little in common."""
    first, second = map(overlap_units, without_common_label(one, other))
    if len(first.stems & second.stems) < max(_LEAST_SHARED, _LEAST_SHARE * min(len(first.stems), len(second.stems))):
        return {}
    found = {"bias": 1.0}
    for name, these, those in zip(Pieces._fields, first, second, strict=True):
        shared, (fewer, more) = len(these & those), sorted((len(these), len(those)))
        found[f"{name}: share of the shorter"] = shared / max(fewer, 1)
        found[f"{name}: share of the longer"] = shared / max(more, 1)
        found[f"{name}: shared"] = math.log1p(shared)
        found[f"{name}: only in the shorter"] = math.log1p(fewer - shared)
    return found


def probability(found: dict[str, float], weights: dict[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(weights[name] * value for name, value in found.items())))


@cache
def weights() -> dict[str, float]:
    return dict(json.loads(files(__package__).joinpath("likeness.json").read_text(encoding="utf-8")))


@lru_cache(maxsize=50_000)
def repeats(said: str, text: str) -> bool:
    if restates(read_claim(said), read_claim(text)):
        return True
    return likeness(said, text) >= LIKELY and not any(differences(said, text))


def differences(said: str, text: str) -> Iterator[str]:
    """Yield the names of the reasons to think that `text` says something other than `said`, however alike they are."""
    if name_different_things(split_at_label(said), split_at_label(text)):
        yield "subject"
    said, text = without_common_label(said, text)
    first, second = read_claim(said), read_claim(text)
    own, others = overlap_units(text), overlap_units(said)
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
    """Return whether `text` adds information to `said`. In a short line any new word counts; a long one needs more."""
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
    """Return whether the texts differ by a swapped word or two, like "opens at nine" and "closes at nine".

    A synonym cannot be told from this, so it counts as a difference too.
    """
    if min(weight(_own(first, second)), weight(_own(second, first))) > 2:
        return False  # They are worded too differently for word positions to mean much.
    one, other = [word.stem for word in first.words], [word.stem for word in second.words]
    for change, start, end, other_start, other_end in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        old = [word for word in first.words[start:end] if word.stem not in second.stems]
        new = [word for word in second.words[other_start:other_end] if word.stem not in first.stems]
        if change == "replace" and old and new and max(weight(old), weight(new)) <= 2:
            return True
    return False


def _swaps_roles(first: Claim, second: Claim) -> bool:
    """Return whether shared words have traded places, as in "Ann reports to Bo" and "Bo reports to Ann"."""
    place = {word.stem: at for at, word in enumerate(second.words)}
    shared = [word for word in first.words if word.stem in place]
    if weight(shared) > _FEW_WORDS:
        return False
    if first.stems == second.stems:
        return not same_frame(first, second)
    return any(a > b > c for a, b, c in combinations([place[word.stem] for word in shared], 3))
