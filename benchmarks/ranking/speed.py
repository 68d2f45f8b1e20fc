"""Measure the CPU time of judging real notes against embedding them, and of scoring and choosing among many memories.

STORES holds the clones of the labelled workspaces.

usage: python -m benchmarks.ranking.speed STORES
"""

import argparse
from datetime import date
from itertools import cycle, islice
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.ranking import harness
from benchmarks.real_notes import samples
from slowwave.model.candidate import Candidate
from slowwave.model.fact import Fact
from slowwave.notes.embedding import embed
from slowwave.notes.judge.fitted import judge_note
from slowwave.notes.judge.weights import load_weights
from slowwave.notes.reader import read_note
from slowwave.pipeline.rank.score import score
from slowwave.settings import DEFAULT_MODEL, load_settings


def judging(stores: Path) -> list[str]:
    notes = [note for name in samples.names()[::5] for note in samples.read(stores, name).notes.items()]
    read = [(path, read_note(text).statements) for path, text in notes]
    weights, folder = load_weights(), load_settings().model_folder
    embed(["Load the model."], DEFAULT_MODEL, folder)
    start = process_time()
    texts = [each.statement.text for path, statements in read for each in judge_note(path, statements, weights)]
    judged = process_time()
    embed(texts, DEFAULT_MODEL, folder)
    print(f"{len(texts):,} statements: judge {judged - start:.2f} s, embed {process_time() - judged:.2f} s")
    return texts


def ranking(lines: list[str], count: int) -> None:
    texts = [f"{line} {n}" for n, line in enumerate(islice(cycle(lines), count))]
    vectors = np.random.default_rng(0).standard_normal((count, 384), dtype=np.float32) / 384**0.5
    candidates = [
        Candidate(text, Fact(text), date(2026, 1, 1), embedding=vector, embedding_model=DEFAULT_MODEL)
        for text, vector in zip(texts, vectors, strict=True)
    ]
    start = process_time()
    scores = score(candidates)
    scored = process_time()
    harness.promote(candidates, scores, 10_000)
    print(f"{count:,} memories: score {scored - start:.2f} s, choose {process_time() - scored:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path)
    real_lines = judging(parser.parse_args().stores)
    ranking(real_lines, 3_000)
    ranking(real_lines, 100_000)
