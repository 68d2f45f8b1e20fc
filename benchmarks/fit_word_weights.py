"""Fit the classifiers that suspect secrets and risky orders, and write their weights into the package.

Each is a logistic regression. A word's weight is its own part plus a linear function of its embedding, so the words
that no example has get weights too. The invented notes of the other benchmarks serve as ordinary lines.

usage: python -m benchmarks.fit_word_weights
"""

import random
import re
import string
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from benchmarks.judge import corpus
from benchmarks.secrets.measure import labelled_notes
from slowwave.notes import embedding
from slowwave.notes.language import risky_orders, secret_guess
from slowwave.notes.language.word_weights import Features, weights_file
from slowwave.notes.markup import plain
from slowwave.notes.secrets import holds_secret
from slowwave.settings import DEFAULT_MODEL, load_settings

HERE = Path(__file__).parent
MODELS = load_settings().home / "models"
FILLINGS = 20
WORDS = re.findall(
    r"\w+",
    """amber otter lantern pickle harbour velvet cactus marmalade tundra walrus biscuit meadow quartz falcon purple
    tractor moon river copper sleepy violin winter pepper castle monkey dancing orchid thunder button maple rocket
    seven green paper window silver tiger mango cloud anchor quiet badger saffron glacier teapot compass
    pelican rhubarb parsnip heron juniper nutmeg bramble puffin damson thimble paprika wombat chestnut lobster
    snowflake tadpole hazelnut pancake bluebird primrose gherkin trombone lavender hedgehog apricot porridge""",
)

Example = tuple[Features, bool, float]
"""A text's features, whether it should be held, and how much it counts."""


class Prior(NamedTuple):
    """How far a weight is expected to be from zero: its own part, and the part that comes from a word's embedding."""

    own: float
    shared: float


SECRETS_PRIOR = Prior(own=0.9, shared=2.2)
ORDERS_PRIOR = Prior(own=1.8, shared=0.8)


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
        "n": [drawn(digits, 4, 4, 5, 6, 8), drawn(digits, 3, 4, 6), drawn(digits, 4), dialled],
        "i": [*hexadecimal, *mixed, *codes, *codes, groups, drawn("0123456789abcdef", 7), f"{first}-{second}-{number}"],
    }
    return chance.choice(choices[kind])


def ordinary_lines() -> list[str]:
    notes = [note for sample in (*corpus.invented(), *corpus.plain()) for note in sample.notes.values()]
    notes += [path.read_text(encoding="utf-8") for path in HERE.glob("workspaces/*/memory/*.md")]
    lines = {plain(line).lstrip("-*#> ") for note in notes for line in note.split("\n")}
    return sorted(line for line in lines if len(line) > 12 and not holds_secret(line))


def secret_examples(ordinary: list[str]) -> Iterator[Example]:
    chance = random.Random(0)

    def harmless(line: str, importance: float) -> Iterator[Example]:
        return ((secret_guess.features_of(line, value), False, importance) for value in secret_guess.values_in(line))

    for label, context in labelled_notes(HERE / "secrets/contexts.txt"):
        start = context.find("{")
        for _ in range(FILLINGS):
            line = re.sub(r"\{(\w)\}", lambda found: made_up(found[1], chance), context)
            if label == "harmless":
                yield from harmless(line, 3 / FILLINGS)
            elif values := [value for value in secret_guess.values_in(line) if 0 <= value.start - start <= 1]:
                yield secret_guess.features_of(line, values[0]), True, (10 if "{w}" in context else 6) / FILLINGS
    for label, note in (*labelled_notes(HERE / "secrets/tuning.txt"), *labelled_notes(HERE / "secrets/fitting.txt")):
        values = [value for value in secret_guess.values_in(note) if not value.kind.startswith("word")]
        if label == "harmless":
            yield from harmless(note, 2)
        elif len(values) == 1:
            yield secret_guess.features_of(note, values[0]), True, 2
    for line in ordinary:
        yield from harmless(line, 1)


def order_examples(ordinary: list[str], embed: Callable[[list[str]], list]) -> Iterator[Example]:
    labelled = list(labelled_notes(HERE / "orders/tuning.txt"))
    labelled += [("other", line) for line in ordinary]
    importance = {"risky": 4, "ordinary": 5, "other": 0.7}
    for (label, line), vector in zip(labelled, embed([line for _, line in labelled]), strict=True):
        yield risky_orders.features_of(line, vector), label == "risky", importance[label]


def word_vectors() -> tuple[list[str], np.ndarray]:
    """Return the embedding model's plain words and their centred vectors. A last, constant part marks a known word."""
    model = embedding.load(DEFAULT_MODEL, MODELS)
    words = sorted(word for word in model.tokenizer.get_vocab() if word.isascii() and word.isalpha())
    vectors = embedding.embed(words, DEFAULT_MODEL, MODELS)
    return words, np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)), constant_values=0.2)


def fit(examples: list[Example], places: list[str], words: list[str], vectors: np.ndarray, prior: Prior) -> dict:
    """Return each feature's weight."""
    shared = [f"{place}:{word}" for place in places for word in words]
    uses = Counter(name for features, _, _ in examples for name in features)
    of_held = {name for features, is_held, _ in examples if is_held for name in features}
    names = [*shared, *sorted({name for name, count in uses.items() if count >= 5 or name in of_held} - set(shared))]
    column = {name: index for index, name in enumerate(names)}
    cells = [(x, row, column[n]) for row, each in enumerate(examples) for n, x in each[0].items() if n in column]
    amounts, rows, columns = zip(*cells, strict=True)
    matrix = sparse.csr_array((amounts, (rows, columns)), shape=(len(examples), len(names)), dtype=float)
    targets, importance = (np.array([each[part] for each in examples], dtype=float) for part in (1, 2))
    used = np.unique(columns)
    own = np.array([3 if name.endswith("any") else prior.own for name in names])[used]

    def weights_of(standard: np.ndarray) -> np.ndarray:
        weights = np.zeros(len(names))
        directions = standard[len(used) :].reshape(len(places), -1).astype(np.float32)
        weights[: len(shared)] = prior.shared * (directions @ vectors.T).ravel()
        weights[used] += own * standard[: len(used)]
        return weights

    def objective(standard: np.ndarray) -> tuple[float, np.ndarray]:
        odds = matrix @ weights_of(standard)
        slopes = matrix.T @ (importance * (special.expit(odds) - targets))
        of_directions = prior.shared * slopes[: len(shared)].reshape(len(places), -1).astype(np.float32) @ vectors
        loss = importance @ (np.logaddexp(0, odds) - targets * odds) + standard @ standard / 2
        return loss, np.concatenate([own * slopes[used], of_directions.ravel()]) + standard

    start = np.zeros(len(used) + len(places) * vectors.shape[1])
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 150})
    return dict(zip(names, weights_of(found.x), strict=True))


def save(classifier: str, weights: dict) -> None:
    kept = {name: round(weight * 32) / 32 for name, weight in weights.items() if abs(weight) >= 0.05}
    names = np.frombuffer("\n".join(kept).encode(), np.uint8)
    np.savez_compressed(weights_file(classifier), names=names, weights=np.array(list(kept.values()), np.float16))


def main() -> None:
    ordinary, (words, vectors) = ordinary_lines(), word_vectors()
    places = ["near", "around", "by digits", "value"]
    save("secrets", fit(list(secret_examples(ordinary)), places, words, vectors, SECRETS_PRIOR))
    places = ["opening", "asked", "verb", "forbidden"]
    with_meaning = order_examples(ordinary, lambda lines: embedding.embed(lines, DEFAULT_MODEL, MODELS).tolist())
    save("orders", fit(list(with_meaning), places, words, vectors, ORDERS_PRIOR))
    by_words = order_examples(ordinary, lambda lines: [()] * len(lines))
    save("orders_by_words", fit(list(by_words), places, words, vectors, ORDERS_PRIOR))


if __name__ == "__main__":
    main()
