"""Fit the model that finds repeats to the lines that are labelled as the same fact.

It writes slowwave/notes/language/likeness.json. STORES holds the clones of the labelled workspaces.

usage: python benchmarks/pairs/fit.py STORES
"""

import json
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import numpy as np
from samples import Line, parser, read_samples

from slowwave.notes.language import repetition

PENALTY = 1.0
STEPS = 12

Example = tuple[dict[str, float], bool]


def examples(lines: list[Line]) -> list[Example]:
    found = ((repetition.features(a.text, b.text), a.fact == b.fact) for a, b in combinations(lines, 2))
    return [(features, same) for features, same in found if features]


def fit(given: Iterable[Example]) -> dict[str, float]:
    """Logistic regression by Newton's method."""
    rows, same = zip(*given, strict=True)
    x, y = np.array([list(row.values()) for row in rows]), np.array(same)
    weights = np.zeros(x.shape[1])
    penalty = np.diag([0.0 if name == "bias" else PENALTY for name in rows[0]])
    for _ in range(STEPS):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve((x.T * p * (1 - p)) @ x + penalty, x.T @ (p - y) + penalty @ weights)
    return dict(zip(rows[0], weights.round(3).tolist(), strict=True))


if __name__ == "__main__":
    samples = read_samples(parser(__doc__).parse_args())
    fitted = fit(example for sample in samples for example in examples(sample.lines))
    path = Path(repetition.__file__).with_name("likeness.json")
    path.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")
