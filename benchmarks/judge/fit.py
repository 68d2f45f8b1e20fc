"""Fit the judge's weights.

The judge is two logistic regressions. One reads hashed features of the line and its context, and the other adds the
remaining grounds and calibrates the sum. A feature counts only if three workspaces have it, and the weights hold no
text.

STORES holds the clones of the labelled workspaces. FOLDER gets `all.npz`, which ships as
`slowwave/notes/judge/weights.npz`, and `without-N.npz`, which is fitted without the workspaces of fold N.

usage: python -m benchmarks.judge.fit STORES FOLDER
"""

import argparse
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.judge import regression
from benchmarks.judge.table import REAL, Row, embeddings, read_table
from benchmarks.real_notes.samples import FOLDS
from benchmarks.real_notes.scoring import names
from slowwave.notes.judge.fitted import company
from slowwave.notes.judge.subjects import choose_subject
from slowwave.notes.judge.weights import BUCKETS, Weights, buckets
from slowwave.text import is_latin

_FEWEST_WORKSPACES = 3
# Beside a real line's 1. The first regression leans on invented facts, for kinds of which the real notes have few.
_INVENTED_IMPORTANCE, _INVENTED_FACT_IMPORTANCE = 0.7, 2.0
_WORDS = ("word:", "first:", "last:", "label:", "mark:", "pattern:", "before_ending:")
# The second regression is fitted where the decision falls. No ground could lift a line from below this.
_HOPELESS = -1.7
_WORTH_WITHOUT_SUBJECT = 0.4
_MEANING_SPREAD = 0.6


def line_spread(name: str) -> float:
    place, _, rest = name.partition(" ")
    if name.startswith(("plain ", "among plain ")):
        return (0.15 if place == "plain" else 0.3) * (1 if any(word in name for word in _WORDS) else 1.7)
    if place in ("top", "above", "nearest"):
        return 0.06 if rest.startswith("part:") else 0.12 if rest.startswith(_WORDS) else 0.25
    if place == "note":
        return 0.07 if rest else 0.5
    return 0.13 if name.startswith("part:") else 0.2 if name.startswith(_WORDS) else 0.35


def subject_spread(name: str) -> float:
    return 0.2 if name.removeprefix("title ").startswith(_WORDS) else 0.45


class Fitter:
    """`without` always names the folds whose rows a fit may not see."""

    def __init__(self, notes: list[list[Row]], cache_file: Path) -> None:
        self.notes, self.cache_file = notes, cache_file
        self.rows = rows = [row for note in notes for row in note]
        self.fold = np.array([row.fold for row in rows])
        self.is_real = np.array([row.kind in REAL for row in rows])
        self.worth = np.array([row.worth for row in rows])
        self.importance = np.where(self.is_real, 1, _INVENTED_IMPORTANCE)
        self.workspace = np.unique([row.sample.name for row in rows], return_inverse=True)[1]
        self.lines, self.line_spreads = regression.hashed((row.seen.values() for row in rows), line_spread)
        self.titles, self.title_spreads = regression.hashed(
            ([seen] for row in rows for _, seen in row.options), subject_spread
        )
        self.owner = np.repeat(np.arange(len(rows)), [len(row.options) for row in rows])
        self.right = np.array(
            [bool(r.needed) and names(f"{name}: {r.statement.text}", r.needed) for r in rows for name, _ in r.options]
        )
        # This takes up how much less freely the further notes were labelled, and is then dropped.
        self.sets = np.array([[row.kind == "further"] for row in rows], np.float32)
        self.tried = cache(self._tried)

    def weights(self, held_out: int | None) -> Weights:
        seen = ~(self.is_real & (self.fold == held_out))
        line, subject = self.line(seen), self.subject(seen)
        rows, blocks, targets, is_clean, centre = self.second_table(held_out)
        table = np.hstack(blocks, dtype=np.float32)
        spreads = np.repeat([1, 1, 0.5, 1, 0.5, _MEANING_SPREAD, 1], [block.shape[1] for block in blocks])
        fitted = regression.logistic(table, targets, self.importance[rows], spreads)
        slope, shift = _calibration(table @ fitted, is_clean, self.is_real[rows] * 1.0)
        sizes = list(accumulate(block.shape[1] for block in blocks))
        bias, scale, of_company, doubt, recurrence, meaning, _ = np.split(fitted * slope, sizes[:-1])
        line = line * scale
        line[buckets(["note"])] += bias + shift
        # `company` is given the scaled odds, with the bias in them.
        of_company[[0, 1, 2, 4]] /= scale
        of_company[3] -= of_company[4] * (bias[0] + shift)
        return Weights(line, of_company, doubt, np.append(meaning, -meaning @ centre), recurrence, subject)

    def line(self, seen: np.ndarray) -> np.ndarray:
        matrix, workspace = self.lines[seen], self.workspace[seen]
        own = sparse.csr_array((np.ones(len(workspace), np.float32), (np.arange(len(workspace)), workspace)))
        spreads = self.line_spreads * regression.shared(matrix, workspace, _FEWEST_WORKSPACES)
        table = sparse.hstack([matrix, sparse.csr_array(self.sets[seen]), own], format="csr")
        spreads = np.concatenate([spreads, [0.5], np.full(own.shape[1], 0.1)])
        importance = np.where(self.is_real | (self.worth == 0), self.importance, _INVENTED_FACT_IMPORTANCE)
        return regression.logistic(table, self.worth[seen], importance[seen], spreads)[:BUCKETS]

    def subject(self, seen: np.ndarray) -> np.ndarray:
        """From the labelled lines that need no subject, or one that a title above them has."""
        is_solvable = np.bincount(self.owner, self.right, len(self.rows)) > 0
        needs_none = np.array([not row.needed for row in self.rows])
        taught = (seen & (self.worth > 0) & (is_solvable | needs_none))[self.owner]
        rows, owners = np.unique(self.owner[taught], return_inverse=True)
        matrix = self.titles[taught]
        spreads = self.title_spreads * regression.shared(matrix, self.workspace[rows][owners], _FEWEST_WORKSPACES)
        return regression.choice(matrix, owners, self.right[taught], spreads)

    def second_table(self, held_out: int | None):
        """Each row is described by first regressions that did not see its fold, as a new workspace would be."""
        parts = []
        for fold in set(range(FOLDS)) - {held_out}:
            odds, among, subjects = self.tried(frozenset({fold, held_out} - {None}))
            rows = np.flatnonzero((self.fold == fold) & (odds > _HOPELESS))
            parts += [(row, odds[row], among[row], *subjects[row]) for row in rows]
        rows, odds, among, texts, doubts = map(list, zip(*parts, strict=True))
        is_latin_text = np.array([is_latin(text) for text in texts])
        vectors = embeddings(list(filter(is_latin, texts)), self.cache_file)
        meaning = np.zeros((len(rows), vectors.shape[1]))
        meaning[is_latin_text] = vectors - vectors.mean(axis=0)
        is_whole = np.array([names(text, self.rows[row].needed) for row, text in zip(rows, texts, strict=True)])
        columns = (np.ones(len(rows)), odds, among, doubts, [self.rows[row].recurrence for row in rows], meaning)
        blocks = [np.array(column).reshape(len(rows), -1) for column in (*columns, self.sets[rows])]
        targets = self.worth[rows] * np.where(is_whole, 1, _WORTH_WITHOUT_SUBJECT)
        return rows, blocks, targets, self.worth[rows] > 0, vectors.mean(axis=0)

    def _tried(self, without: frozenset[int]):
        seen = ~np.isin(self.fold, list(without))
        odds, title_odds = self.lines @ self.line(seen), np.exp(self.titles @ self.subject(seen))
        spans = pairwise(accumulate(map(len, self.notes), initial=0))
        among = [company([row.statement for row in self.rows[start:end]], odds[start:end]) for start, end in spans]
        subjects = []
        for row, each in zip(
            self.rows, np.split(title_odds, np.cumsum([len(r.options) for r in self.rows])), strict=False
        ):
            subject, doubt = choose_subject(row.statement, [n for n, _ in row.options], each) if len(each) else ("", 0)
            subjects.append((f"{subject}: {row.statement.text}".removeprefix(": "), doubt))
        return odds, np.vstack(among), subjects


def _calibration(odds: np.ndarray, is_labelled: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """Makes the probability that of a real line's not being junk."""
    table = np.column_stack([odds, np.ones(len(odds))]).astype(np.float32)
    return regression.logistic(table, is_labelled * 1.0, importance, np.array([3.0, 3.0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    fitter = Fitter(read_table(arguments.stores), arguments.folder / "embeddings.npz")
    for held_out in (None, *range(FOLDS)):
        file = arguments.folder / ("all.npz" if held_out is None else f"without-{held_out}.npz")
        fitter.weights(held_out).save(file)
        print(file, flush=True)


if __name__ == "__main__":
    main()
