"""Fit the classifiers that recognise secrets, risky orders and names, and write their weights into the package.

Each is a logistic regression. A word's weight is its own part, a linear function of its vector, and a share of its
synonyms' weights, so the words that no example has get weights too.

The notes of the other benchmarks serve as ordinary lines. STORES holds the clones of the real ones. A feature that only
they have gets no weight of its own, so none of their text is shipped.

With `--without`, the named files are left out, so that `secrets/measure.py` can test on them.

usage: python -m benchmarks.fit_word_weights STORES [--without FILE...]
"""

import argparse
import random
import re
import string
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from benchmarks.judge import corpus
from benchmarks.secrets.measure import labelled_notes
from benchmarks.word_vectors import word_vectors
from slowwave.notes.language import names, risky_orders, secret_guess
from slowwave.notes.language.word_weights import STEP, Features, vocabulary, weights_file
from slowwave.notes.markup import plain
from slowwave.notes.secrets import holds_secret

HERE = Path(__file__).parent
FILLINGS = 12
SYNONYM_FROM = 0.5
WORDS = re.findall(
    r"\w+",
    """amber otter lantern pickle harbour velvet cactus marmalade tundra walrus biscuit meadow quartz falcon purple
    tractor moon river copper sleepy violin winter pepper castle monkey dancing orchid thunder button maple rocket
    seven green paper window silver tiger mango cloud anchor quiet badger saffron glacier teapot compass
    pelican rhubarb parsnip heron juniper nutmeg bramble puffin damson thimble paprika wombat chestnut lobster
    snowflake tadpole hazelnut pancake bluebird primrose gherkin trombone lavender hedgehog apricot porridge""",
)


class Example(NamedTuple):
    readings: list[Features]
    """The features of each thing in a line that may be the reason to hold it. One is enough."""
    is_held: bool
    importance: float
    is_real: bool = False


class Prior(NamedTuple):
    """How far a weight is expected to be from zero: its own part, that of a word's vector, and that of its synonyms."""

    own: float
    shared: float
    nearby: float


SECRETS_PRIOR = Prior(own=0.7, shared=1.8, nearby=1.2)
NAMES_PRIOR = Prior(own=1.0, shared=2.0, nearby=1.0)
ORDERS_PRIOR = Prior(own=0.7, shared=1.0, nearby=2.0)


def made_up(kind: str, chance: random.Random) -> str:
    """Return a value for one of the placeholders of `secrets/contexts.txt`."""

    def drawn(alphabet: str, *sizes: int) -> str:
        return "".join(chance.choices(alphabet, k=chance.choice(sizes)))

    digits, upper, lower = string.digits, string.ascii_uppercase, string.ascii_lowercase
    first, second, third = chance.sample(WORDS, 3)
    spaced = " ".join(chance.sample(WORDS, chance.choice((3, 4))))
    number = drawn(digits, 1, 2, 2, 4)
    hexadecimal = [drawn("0123456789abcdef", 12, 16, 32, 40), str(uuid.UUID(int=chance.getrandbits(128)))]
    mixed = [drawn(upper + lower + digits, 10, 14, 20, 32), drawn(lower + digits, 10, 16, 24)]
    groups = "-".join(drawn(upper + digits, 4, 5) for _ in range(4))
    dialled = chance.choice(("-".join(drawn(digits, 2) for _ in range(3)), chance.choice("- ").join(drawn(digits, 4))))
    passwords = [
        f"{first.title()}{second.title()}{number}",
        f"{first.title()}{chance.choice('!#$%&*@')}{number}",
        f"{first}{number}",
        f"{first}-{second}-{number}",
        f"{first}_{second}{number}",
        f"{first}-{second}-{third}",
        (first + second).translate(str.maketrans("aeo", "430")),
        *mixed,
    ]
    codes = [drawn(upper + digits, 6, 8, 12, 17), f"{drawn(upper, 2, 3)}-{drawn(digits, 4, 6)}{drawn(upper, 0, 1)}"]
    choices = {
        "t": [*hexadecimal, *mixed, *mixed, groups, drawn(upper + "234567", 16, 32)],
        "p": passwords,
        "w": [*passwords, first, first, *[first + second] * 3, first + second + third, spaced, spaced, f'"{spaced}"'],
        "v": [first, first, first.title(), f"{first}s"],
        "n": [drawn(digits, 4, 4, 5, 6, 8), drawn(digits, 3, 4, 6), drawn(digits, 4), dialled],
        "i": [*hexadecimal, *mixed, *codes, *codes, groups, drawn("0123456789abcdef", 7), f"{first}-{second}-{number}"],
    }
    return chance.choice(choices[kind])


def _plain_lines(lines: Iterable[str]) -> list[str]:
    lines = {plain(line).lstrip("-*#> ") for line in lines}
    return sorted(line for line in lines if 12 < len(line) < 400 and not holds_secret(line))


def invented_lines() -> list[str]:
    notes = [note for sample in (*corpus.invented(), *corpus.plain()) for note in sample.notes.values()]
    notes += [path.read_text(encoding="utf-8") for path in HERE.glob("workspaces/*/memory/*.md")]
    return _plain_lines(line for note in notes for line in note.split("\n"))


def real_lines(stores: Path) -> list[str]:
    """Return the lines that are labelled as worth having in the further notes. The scored samples stay unseen."""
    return _plain_lines(sample.line(place) for sample in corpus.real(stores, "further") for place in sample.labels)


def secret_examples(files: list[Path], invented: list[str], real: list[str]) -> Iterator[Example]:
    chance = random.Random(0)

    def readings(line: str, start: int = -1) -> list[Features]:
        found = secret_guess.readings_of(line)
        return [features for value, features in found if start < 0 or 0 <= value.start - start <= 1]

    for label, note in (each for file in files for each in labelled_notes(file)):
        if slot := re.search(r"\{[tpwniv]\}", note):
            for _ in range(FILLINGS):
                line = re.sub(r"\{([tpwniv])\}", lambda found: made_up(found[1], chance), note)
                if label == "secret":
                    yield Example(readings(line, slot.start()), True, (10 if "{w}" in note else 6) / FILLINGS)
                else:
                    yield Example(readings(line), False, 4 / FILLINGS)
        else:
            yield Example(readings(note), label == "secret", 4)
    yield from (Example(readings(line), False, 1) for line in invented)
    yield from (Example(readings(line), False, 1, is_real=True) for line in real)


def order_examples(files: list[Path], invented: list[str], real: list[str]) -> Iterator[Example]:
    for label, line in (each for file in files for each in labelled_notes(file)):
        yield Example([risky_orders.features_of(line)], label == "risky", 4)
    yield from (Example([risky_orders.features_of(line)], False, 0.7) for line in invented)
    yield from (Example([risky_orders.features_of(line)], False, 1.2, is_real=True) for line in real)


def name_examples(files: list[Path]) -> Iterator[Example]:
    for label, line in (each for file in files for each in labelled_notes(file)):
        for word in filter(vocabulary().__contains__, line.split()):
            yield Example([names.features_of(word)], label == "name", 3)


def fit(examples: Iterable[Example], places: list[str], vectors: np.ndarray, prior: Prior) -> dict[str, np.ndarray]:
    """Return a classifier as it is stored. The odds of a line are the sum of the odds of its readings."""
    examples = [each for each in examples if each.readings]
    uses = Counter(name for each in examples if not each.is_real for seen in each.readings for name in seen)
    of_held = {name for each in examples if each.is_held for seen in each.readings for name in seen}
    named = sorted(name for name, count in uses.items() if count >= 3 or name in of_held)
    readings = [seen for each in examples for seen in each.readings]
    owner = np.repeat(np.arange(len(examples)), [len(each.readings) for each in examples])
    words = sorted({name.partition(":")[2] for seen in readings for name in seen} & vocabulary().keys())
    own, shared = _matrix(readings, named), _matrix(readings, [f"{place}:{word}" for place in places for word in words])
    rows = [vocabulary()[word] for word in words]
    taught = {name.partition(":")[2] for name in of_held} & vocabulary().keys()
    nearby = prior.nearby * _closeness(vectors, sorted(vocabulary()[word] for word in taught))
    used, used_nearby, size = prior.shared * vectors[rows], nearby[rows], vectors.shape[1]
    targets, importance = np.array([(each.is_held, each.importance) for each in examples]).T
    spreads = np.array([3 if name.endswith("any") else prior.own for name in named])

    def split(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return spreads * standard[: len(named)], standard[len(named) :].reshape(len(places), -1).astype(np.float32)

    def objective(standard: np.ndarray) -> tuple[float, np.ndarray]:
        weights, directions = split(standard)
        of_words = directions[:, :size] @ used.T + directions[:, size:] @ used_nearby.T
        each = np.exp(np.clip(own @ weights + shared @ of_words.ravel(), -50, 50))
        totals = np.bincount(owner, each)
        odds = np.log(totals)
        slopes = (importance * (special.expit(odds) - targets) / totals)[owner] * each
        by_word = (shared.T @ slopes).reshape(len(places), -1).astype(np.float32)
        of_directions = np.hstack([by_word @ used, by_word @ used_nearby])
        loss = importance @ (np.logaddexp(0, odds) - targets * odds) + standard @ standard / 2
        return loss, np.concatenate([spreads * (own.T @ slopes), of_directions.ravel()]) + standard

    start = np.zeros(len(named) + len(places) * (size + len(taught)))
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 150})
    weights, directions = split(found.x)
    by_meaning = prior.shared * directions[:, :size] @ vectors.T + directions[:, size:] @ nearby.T
    kept = np.abs(weights) >= 0.03
    return {
        "names": _joined(np.array(named)[kept]),
        "weights": weights[kept].astype(np.float16),
        "places": np.array(places),
        "by_meaning": np.clip(np.round(by_meaning / STEP), -127, 127).astype(np.int8, order="C"),
    }


def _closeness(vectors: np.ndarray, rows: list[int]) -> sparse.csr_array:
    """Return how nearly each word is a synonym or translation of the words in `rows`."""
    parts = []
    for part in np.array_split(vectors[:, :-1], 50):
        close = (np.maximum(part @ vectors[rows, :-1].T - SYNONYM_FROM, 0) / (1 - SYNONYM_FROM)) ** 2
        close[close < 0.1] = 0
        parts.append(sparse.csr_array(close / np.maximum(np.linalg.norm(close, axis=1, keepdims=True), 0.5)))
    return sparse.vstack(parts, format="csr")


def _matrix(readings: list[Features], named: list[str]) -> sparse.csr_array:
    column = {name: index for index, name in enumerate(named)}
    cells = [(x, row, column[name]) for row, seen in enumerate(readings) for name, x in seen.items() if name in column]
    amounts, rows, columns = zip(*cells, strict=True)
    return sparse.csr_array((amounts, (rows, columns)), shape=(len(readings), len(named)), dtype=float)


def _joined(words: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path)
    parser.add_argument("--without", nargs="+", type=Path, default=[])
    arguments = parser.parse_args()
    words, vectors = word_vectors()
    np.savez_compressed(weights_file("vocabulary"), words=_joined(words))
    ordinary = invented_lines(), real_lines(arguments.stores)

    def files(folder: str) -> list[Path]:
        return [file for file in sorted(HERE.glob(f"{folder}/*.txt")) if not any(map(file.samefile, arguments.without))]

    for name, examples, places, prior in (
        ("secrets", secret_examples(files("secrets"), *ordinary), secret_guess.PLACES, SECRETS_PRIOR),
        ("orders", order_examples(files("orders"), *ordinary), risky_orders.PLACES, ORDERS_PRIOR),
        ("names", name_examples(files("names")), names.PLACES, NAMES_PRIOR),
    ):
        np.savez_compressed(weights_file(name), **fit(examples, places, vectors, prior))


if __name__ == "__main__":
    main()
