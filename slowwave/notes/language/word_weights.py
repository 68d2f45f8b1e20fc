"""Small fitted classifiers that add up a weight for each word or tag of a text.

`benchmarks/fit_word_weights.py` fits them over multilingual word vectors, so a word that it never saw, in any of some
fifty languages, gets the weight of words with a like meaning. Only the weights are shipped, so no model is needed.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from slowwave.text import as_typed

Features = dict[str, float]
"""How much of each feature a text has. A word's feature is named `PLACE:WORD`."""

STEP = 1 / 8
"""The unit in which the weights of the vocabulary's words are stored, so that each fits in a byte."""

_UNSPACED = "\u3040-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963])+(?:'t)?|[:=@|]")
_LONGEST_WORD = 20
_SHORTEST_STEM = 4


class _Weights(NamedTuple):
    own: Mapping[str, float]
    """The weights of the features that the examples had."""
    by_meaning: Mapping[str, memoryview]
    """For each place, the weight of every word of the vocabulary."""


def words_of(text: str) -> list[str]:
    found = _WORD.finditer(as_typed(text).lower())
    return [word for each in found for word in (_split_unspaced(each[0]) if each[1] else [each[0]])]


def placed(place: str, words: Iterable[str]) -> Features:
    """Return the features of the words in one place, scaled so that a long text counts no more than a short one."""
    distinct = dict.fromkeys(part for word in words for part in _known_parts(word))
    return {f"{place}:{word}": len(distinct) ** -0.5 for word in distinct}


def probability(classifier: str, features: Features) -> float:
    (own, by_meaning), rows, log_odds = _weights(classifier), vocabulary(), 0.0
    for name, amount in features.items():
        place, _, word = name.partition(":")
        shared = by_meaning[place][rows[word]] * STEP if place in by_meaning and word in rows else 0
        log_odds += (own.get(name, 0) + shared) * amount
    return (1 + math.tanh(log_odds / 2)) / 2


def weights_file(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.npz")


@cache
def vocabulary() -> Mapping[str, int]:
    """Return the row of each word whose meaning the classifiers know."""
    import numpy as np

    with np.load(weights_file("vocabulary")) as stored:
        return {word: row for row, word in enumerate(stored["words"].tobytes().decode().split("\n"))}


@lru_cache(maxsize=20_000)
def _known_parts(word: str) -> tuple[str, ...]:
    """Return a word, or if it is unknown its longest known start and end, which cover inflections and compounds."""
    known = vocabulary()
    if word in known or " " in word:
        return (word,)
    shortest = 2 if "가" <= word[0] <= "힣" else _SHORTEST_STEM if word[0] < "\u0530" else 3
    sizes = range(min(len(word), _LONGEST_WORD), shortest - 1, -1)
    start = next((word[:size] for size in sizes if word[:size] in known), "")
    end = next((word[-size:] for size in sizes if size < len(word) - 2 and word[-size:] in known), "")
    return tuple(filter(None, (start, end))) or (word,)


def _split_unspaced(run: str) -> Iterator[str]:
    """Cut Chinese or Japanese into the longest words that the vocabulary has."""
    start, known = 0, vocabulary()
    while start < len(run):
        word = next((part for size in range(6, 1, -1) if (part := run[start : start + size]) in known), run[start])
        yield word
        start += len(word)


@cache
def _weights(classifier: str) -> _Weights:
    import numpy as np

    with np.load(weights_file(classifier)) as stored:
        own = dict(zip(stored["names"].tobytes().decode().split("\n"), stored["weights"].tolist(), strict=True))
        tables = zip(stored["places"].tolist(), stored["by_meaning"], strict=True)
        return _Weights(own, {place: table.data for place, table in tables})
