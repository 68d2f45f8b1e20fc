"""Small fitted classifiers that add up a weight for each word or tag of a text.

`benchmarks/fit_word_weights.py` fits them over the embedding model's word vectors, so a word that it never saw gets the
weight of words with a like meaning. Only the weights are shipped, so classifying needs no model.
"""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

Features = dict[str, float]
"""How much of each feature a text has. A word's feature is named `PLACE:WORD`."""

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]+(?:'t)?|[:=@|]")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def placed(place: str, words: Iterable[str]) -> Features:
    """Return the features of the words in one place, scaled so that a long text counts no more than a short one."""
    distinct = dict.fromkeys(words)
    return {f"{place}:{word}": len(distinct) ** -0.5 for word in distinct}


def probability(classifier: str, features: Features) -> float:
    weights = _weights(classifier)
    log_odds = sum(weights.get(name, 0) * amount for name, amount in features.items())
    return (1 + math.tanh(log_odds / 2)) / 2


def weights_file(classifier: str) -> Path:
    return Path(__file__).with_name(f"{classifier}.npz")


@cache
def _weights(classifier: str) -> Mapping[str, float]:
    import numpy as np

    with np.load(weights_file(classifier)) as stored:
        return dict(zip(stored["names"].tobytes().decode().split("\n"), stored["weights"].tolist(), strict=True))
