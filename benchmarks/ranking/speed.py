"""Processor time of judging, scoring and choosing, on the training lines with random embeddings.

usage: python -m benchmarks.ranking.speed
"""

from dataclasses import replace
from datetime import date
from itertools import cycle, islice
from time import process_time

import numpy as np

from benchmarks.ranking import harness
from benchmarks.ranking.fit_judge import read_lines
from slowwave.embedding import DEFAULT_MODEL
from slowwave.ranking.candidate import Candidate
from slowwave.ranking.judge import durability
from slowwave.ranking.score import score


def measure(count: int) -> None:
    texts = [f"{line.text} {n}" for n, line in enumerate(islice(cycle(read_lines()), count))]
    bare = [Candidate(text, text, date(2026, 1, 1)) for text in texts]
    vectors = np.random.default_rng(0).standard_normal((count, 384), dtype=np.float32) / 384**0.5
    embedded = [replace(c, embedding=v, embedding_model=DEFAULT_MODEL) for c, v in zip(bare, vectors, strict=True)]
    start = process_time()
    for candidate in bare:
        durability(candidate)
    judged = process_time()
    scores = score(embedded)
    scored = process_time()
    harness.promote(embedded, scores, 10_000)
    print(
        f"{count:,} memories: judge {(judged - start) / count * 1e6:.0f} µs each, "
        f"score {scored - judged:.2f} s, choose {process_time() - scored:.2f} s"
    )


if __name__ == "__main__":
    measure(3_000)
    measure(100_000)
