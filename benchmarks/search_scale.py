"""Search at 100,000 memories: how much of an exact scan's top ten does the index find, and how much sooner?

Vectors are synthetic. Like a model's, they gather in overlapping topics and vary along far fewer directions than they
have numbers. They enter the index row by row, as a dream's do. Words follow Zipf's law.
The benchmark runs in a home of its own, and fails below 0.95 or 10 times.

usage: python benchmarks/search_scale.py [--memories N]
"""

import argparse
import os
import sys
import tempfile
import time
from itertools import product
from statistics import mean, median

import numpy as np

from slowwave import Workspace, services
from slowwave.dream import open_dream
from slowwave.ingest import embeddings
from slowwave.search.fusion import Scope, fuse
from slowwave.search.terms import ByWording
from slowwave.search.vectors import ByMeaning
from slowwave.settings import load_settings
from slowwave.store import memories
from slowwave.store.store import as_json

NAME = "large"
QUERIES = 100
DIMENSIONS, DIRECTIONS, TOPICS = 384, 32, 200
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtv" for vowel in "aiou"]


class Inventor:
    def __init__(self):
        self.random = np.random.default_rng(0)
        self.directions = self.random.normal(size=(DIRECTIONS, DIMENSIONS))
        self.topics = self.random.normal(size=(TOPICS, DIRECTIONS))
        self.words = self.random.permutation(["".join(word) for word in product(SYLLABLES, repeat=3)])[:30_000]
        # From the 50th word on, since the commonest words of a language are not indexed.
        frequencies = 1 / (50 + np.arange(len(self.words)))
        self.shares = frequencies / frequencies.sum()

    def vectors(self, count):
        places = self.topics[self.random.integers(TOPICS, size=count)] + self.random.normal(size=(count, DIRECTIONS))
        vectors = places @ self.directions + self.random.normal(scale=2, size=(count, DIMENSIONS))
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).round(6).tolist()

    def texts(self, count, length):
        return [" ".join(words) for words in self.random.choice(self.words, (count, length), p=self.shares)]


def load(inventor, count):
    actions = ({"action": "create", "text": text, "rationale": "benchmark"} for text in inventor.texts(count, 12))
    started = time.perf_counter()
    created = Workspace.add(NAME).write(actions).counts["created"]
    print(f"Wrote {created:,} memories in {time.perf_counter() - started:.0f} s.", flush=True)
    started = time.perf_counter()
    with open_dream(NAME) as dream:
        for page in embeddings.pending_pages(dream.store, dream.embedder, 1000):
            texts = memories.texts(dream.store, page.ids)
            pairs = zip(texts.items(), inventor.vectors(len(texts)), strict=True)
            rows = as_json([{"id": id, "text": text, "embedding": str(vector)} for (id, text), vector in pairs])
            model = dream.settings.embedding_model
            dream.store.execute(embeddings.SQL["store"], rows=rows, ids=page.ids, model=model)
        print(f"Stored and indexed their vectors in {time.perf_counter() - started:.0f} s.", flush=True)
        dream.store.execute("VACUUM ANALYZE memories, lifecycle")


def timed(work, inputs):
    """The results, and the median time in milliseconds, after one call to warm up."""
    work(inputs[0])
    results, times = [], []
    for value in inputs:
        started = time.perf_counter()
        results.append(work(value))
        times.append(1000 * (time.perf_counter() - started))
    return results, median(times)


def measure(inventor):
    vectors, texts = inventor.vectors(QUERIES), inventor.texts(QUERIES, 4)
    with open_dream(NAME) as dream:
        scope, model = Scope(dream.store), dream.settings.embedding_model
        halves = [ByMeaning(scope, model, vector) for vector in vectors]
        exact, scan_time = timed(lambda half: half.from_scan(10), halves)
        found, index_time = timed(lambda half: half.best(10), halves)
        pairs = list(zip(texts, halves, strict=True))
        _, hybrid_time = timed(lambda pair: fuse([ByWording(scope, pair[0]), pair[1]], 10), pairs)
    _, whole_time = timed(Workspace(NAME).search, texts)
    recall = mean(len({*a} & {*b}) / 10 for a, b in zip(exact, found, strict=True))
    print(f"Exact scan                      {scan_time:6.1f} ms")
    print(f"By meaning, through the index   {index_time:6.1f} ms  {scan_time / index_time:.1f} times faster")
    print(f"Both halves, fused              {hybrid_time:6.1f} ms  {scan_time / hybrid_time:.1f} times faster")
    print(f"Workspace.search, with the model and recording {whole_time:.1f} ms")
    print(f"Share of the exact top ten      {recall:6.3f}")
    return recall >= 0.95 and scan_time >= 10 * index_time


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--memories", type=int, default=100_000)
    count = parser.parse_args().memories
    usual = load_settings()
    with tempfile.TemporaryDirectory(prefix="slowwave-", dir="/tmp") as home:
        os.environ.pop("SLOWWAVE_DATABASE_URL", None)
        os.environ.update(SLOWWAVE_HOME=home, SLOWWAVE_MODEL_FOLDER=str(usual.model_folder))
        try:
            inventor = Inventor()
            load(inventor, count)
            return 0 if measure(inventor) else 1
        finally:
            services.down(load_settings())


if __name__ == "__main__":
    sys.exit(main())
