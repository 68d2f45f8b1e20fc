"""How likely two texts are to tell of one fact, going by what they share. It cannot see that they disagree."""

import json
import math
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from slowwave.language.claim import read_claim
from slowwave.language.keys import terms_of
from slowwave.language.subjects import without_common_label
from slowwave.text import normalise, terms, words

_GRAM = 4
_LEAST_SHARED = 2
_LEAST_SHARE = 0.3


class Pieces(NamedTuple):
    """A text, cut up in several ways."""

    stems: frozenset[str]
    values: frozenset[str]
    terms: frozenset[str]
    word_pairs: frozenset[str]
    letters: frozenset[str]


@lru_cache(maxsize=4096)
def cut_up(text: str) -> Pieces:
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
    """A probability, from a logistic model that `benchmarks/pairs/fit.py` makes."""
    found = features(one, other)
    return probability(found, weights()) if found else 0.0


def features(one: str, other: str) -> dict[str, float]:
    """None at all for texts that have too little in common to be worth weighing."""
    first, second = map(cut_up, without_common_label(one, other))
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
