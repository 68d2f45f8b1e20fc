"""Fit the judge to the model-labelled lines in `lines/` and write `slowwave/ranking/judge.json`.

The workspaces in `benchmarks/workspaces` and LoCoMo are never fitted to.

usage: python -m benchmarks.ranking.fit_judge [--check]
"""

import argparse
import json
from collections import Counter
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import numpy as np

from benchmarks.ranking.harness import embedding
from slowwave.embedding import DEFAULT_MODEL
from slowwave.ranking import judge
from slowwave.ranking.candidate import Candidate
from slowwave.ranking.features import features, is_latin

LINES = Path(__file__).with_name("lines")
MIN_LINES_PER_FEATURE = 2
# How far a weight is expected to stray from zero. Single words are many and thinly attested.
SPREAD = {
    "word": 0.55,
    "first": 0.6,
    "last": 0.35,
    "label": 0.6,
    "before_ending": 0.6,
    "first_kind": 0.6,
    "last_kind": 0.6,
}
SPREAD_OF_OTHERS = 1.1
SPREAD_OF_EMBEDDING = 3.0
EMBEDDING_SHARE = 0.38
# A line with no sign either way is kept: most of the world's languages are not in the training lines.
BENEFIT_OF_THE_DOUBT = 1.0


@dataclass(frozen=True)
class Line:
    text: str
    lasting: bool
    file: str


def read_lines() -> list[Line]:
    lines = []
    for path in sorted(LINES.glob("*.txt")):
        lasting, passing = path.read_text(encoding="utf-8").removeprefix("[lasting]\n").split("[passing]\n")
        lines += [Line(text, True, path.stem) for text in lasting.splitlines()]
        lines += [Line(text, False, path.stem) for text in passing.splitlines()]
    return lines


def regress(table: np.ndarray, labels: np.ndarray, spreads: np.ndarray, bias: float = 0.0) -> np.ndarray:
    """Logistic regression with a Gaussian prior on each weight, by accelerated gradient descent."""
    scaled = (table * spreads).astype(np.float32)
    direction = np.ones(scaled.shape[1], dtype=np.float32)
    for _ in range(20):
        direction = scaled.T @ (scaled @ (direction / np.linalg.norm(direction)))
    curvature = float(np.linalg.norm(direction)) / 4 + 1
    momentum = (curvature**0.5 - 1) / (curvature**0.5 + 1)
    weights = ahead = np.zeros_like(direction)
    for _ in range(round(8 * curvature**0.5)):
        errors = 1 / (1 + np.exp(-(scaled @ ahead + bias))) - labels
        stepped = ahead - (scaled.T @ errors + ahead) / curvature
        weights, ahead = stepped, stepped + momentum * (stepped - weights)
    return weights * spreads


def fit(lines: list[Line]) -> judge.Model:
    seen = [features(line.text) for line in lines]
    counts = Counter(name for names in seen for name in names)
    names = sorted(name for name, count in counts.items() if count >= MIN_LINES_PER_FEATURE)
    columns = {name: column for column, name in enumerate(names)}
    table = np.zeros((len(lines), len(names)), dtype=np.float32)
    for row, found in enumerate(seen):
        table[row, [columns[name] for name in found if name in columns]] = 1
    spreads = np.array([SPREAD.get(name.split(":")[0], SPREAD_OF_OTHERS) for name in names])
    weights = regress(table, _labels(lines), spreads, BENEFIT_OF_THE_DOUBT)

    latin = [line for line in lines if is_latin(line.text)]
    vectors = np.array([[*embedding(line.text), 1] for line in latin])
    *along, offset = regress(vectors, _labels(latin), np.full(vectors.shape[1], SPREAD_OF_EMBEDDING))
    return judge.Model(
        bias=BENEFIT_OF_THE_DOUBT,
        weights={name: round(w, 2) for name, w in zip(names, weights.tolist(), strict=True) if abs(w) >= 0.02},
        embedding_bias=round(float(offset), 2),
        embedding_weights=np.round(along, 2),
        embedding_share=EMBEDDING_SHARE,
    )


def _labels(lines: list[Line]) -> np.ndarray:
    return np.array([line.lasting for line in lines], dtype=np.float32)


def passes(line: Line, model: judge.Model) -> bool:
    candidate = Candidate("", line.text, date.min, embedding=embedding(line.text), embedding_model=DEFAULT_MODEL)
    return judge.durability(candidate, model) >= judge.MIN_DURABILITY


def check(lines: list[Line]) -> None:
    """Judge each file by a model that has not seen it. For most files that is a whole language."""
    print("| Left out | Lines | Lasting lines kept | Passing lines refused |\n|---|---|---|---|")
    for file in sorted({line.file for line in lines}):
        model = fit([line for line in lines if line.file != file])
        held_out = [line for line in lines if line.file == file]
        kept = np.mean([passes(line, model) for line in held_out if line.lasting])
        refused = np.mean([not passes(line, model) for line in held_out if not line.lasting])
        print(f"| {file} | {len(held_out)} | {kept:.2f} | {refused:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--check", action="store_true", help="leave each file out in turn; write nothing")
    if parser.parse_args().check:
        check(read_lines())
        return
    model = fit(read_lines())
    fields = asdict(model) | {"embedding_weights": model.embedding_weights.tolist()}
    text = json.dumps(fields, ensure_ascii=False, indent=0) + "\n"
    Path(judge.__file__).with_suffix(".json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
