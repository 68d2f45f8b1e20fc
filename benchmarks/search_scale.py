"""Search in a large workspace, and in a small one beside many others.

large   Both halves, fused, against an exact scan of the vectors. It fails below 10 times the speed, or below 0.98 of
        the top ten that the scan gives, by meaning or fused.
beside  `Workspace.search` in 300 memories, in turn in a database of their own and in one with a million of others. Half
        of those are in workspaces of 5, two fifths in ones of 400, and a tenth in indexed ones of 10,000. It fails
        above 1.5 times, or if any result or score differs.

Vectors are synthetic. Like a model's, they gather in overlapping topics and vary along far fewer directions than they
have numbers. Words follow Zipf's law, and all workspaces share them. The benchmark runs in a home of its own.

usage: python benchmarks/search_scale.py large|beside [--memories N]
"""

import argparse
import os
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean, median

import numpy as np
from pgvector import Vector

from slowwave import Workspace, services
from slowwave.agent.search.fusion import fuse
from slowwave.agent.search.scope import Scope
from slowwave.agent.search.terms import ByWording
from slowwave.agent.search.vectors import ByMeaning
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.links import DREAM
from slowwave.model.decay import RULE_VERSION
from slowwave.settings import load_settings
from slowwave.store import search_index
from slowwave.store.store import Store

QUERIES = 200
DIMENSIONS, DIRECTIONS, TOPICS = 384, 32, 200
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtv" for vowel in "aiou"]
CROWD = {5: 0.5, 400: 0.4, 10_000: 0.1}
"""The share of the others' memories that are in workspaces of each size."""

# Straight into the tables, as `write` and a dream would leave them. `places` says which sample goes where.
FILL = """
WITH added AS (
    INSERT INTO memories (
        workspace_id, id, text, subject, body_hash, template_hash, cues, confidence, origin, day, line,
        embedding, embedding_model, created_at
    )
    SELECT workspace_id, id, text, '', md5(text), '', '{}', 1, 'write', current_date, 0, embedding, %(model)s, now()
    FROM places JOIN samples USING (n) ORDER BY workspace_id, n
    RETURNING workspace_id, id
)
INSERT INTO lifecycle (
    workspace_id, memory_id, status, promoted, pinned, rejected, needs_note, compared, period_start, since,
    due_at, due_reason, prior, merit, revision, rule_version, rule
)
SELECT workspace_id, id, 'active', false, false, false, false, true, now(), now(),
    now() + interval '181 days', 'stale', 0.01, 0.01, 1, %(version)s, %(rule)s
FROM added
"""
FILL_TERMS = """
WITH worked_out AS MATERIALIZED (SELECT n, id, length(text), search_terms(0, text) AS terms FROM samples)
INSERT INTO memory_terms
SELECT workspace_id, id, length, ARRAY(SELECT workspace_id || substr(term, 2) FROM unnest(terms) term)
FROM places JOIN worked_out USING (n) ORDER BY workspace_id, n
"""
ADD_OTHERS = """
WITH added AS (
    INSERT INTO workspaces (name, folder, scheduled, salt, revision, created_at)
    SELECT name, '/others/' || name, true, md5(name), 0, now()
    FROM generate_series(1, %(count)s::int) number, concat(%(size)s::int, '-', number) name
    RETURNING id, salt
), labelled AS (INSERT INTO marks SELECT id, 'folder_id', to_jsonb(salt) FROM added)
INSERT INTO places SELECT id, mod(id::int8 * %(size)s + n, %(samples)s) FROM added, generate_series(1, %(size)s::int) n
"""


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


def add_samples(store, inventor, count):
    store.execute("CREATE TEMP TABLE places (workspace_id int, n int)")
    store.execute("CREATE TEMP TABLE samples (n int PRIMARY KEY, id text, text text, embedding vector)")
    with store.connection.cursor().copy("COPY samples FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["int4", "text", "text", "bytea"])
        for n, (text, vector) in enumerate(zip(inventor.texts(count, 12), inventor.vectors(count), strict=True)):
            copy.write_row([n, inventor.random.bytes(8).hex(), text, Vector(vector).to_binary()])


def fill(dream):
    """Without the triggers and the index of terms, which would take a million rows one by one."""
    store, model, started = dream.store, dream.embedder.models[0], time.perf_counter()
    by_term = store.value("SELECT pg_get_indexdef('memory_terms_by_term'::regclass)")
    with store.connection.transaction():
        store.execute("ANALYZE places, samples")
        store.execute("SET LOCAL session_replication_role = replica")
        store.execute("DROP INDEX memory_terms_by_term")
        added = store.execute(FILL, model=model, version=RULE_VERSION, rule=str(dream.session.rule)).rowcount
        store.execute(FILL_TERMS)
        store.execute(by_term)
    store.execute("VACUUM ANALYZE")
    print(f"Loaded {added:,} memories in {time.perf_counter() - started:.0f} s.", flush=True)
    started = time.perf_counter()
    large = "SELECT workspace_id FROM places GROUP BY 1 HAVING count(*) > %(most)s"
    for id in store.column(large, most=search_index.EXACT_UP_TO):
        with store.connection.transaction():
            search_index.build(Store(store.connection, id), model)
    print(f"Indexed the large workspaces in {time.perf_counter() - started:.0f} s.", flush=True)
    store.execute("VACUUM")
    store.execute("CHECKPOINT")


def in_turn(ways, inputs, stretch):
    """Each way's results and its median time in milliseconds. They take turns, `stretch` inputs at a time."""
    results, times = defaultdict(list), defaultdict(list)
    for start, (name, work) in product(range(0, len(inputs), stretch), ways.items()):
        for value in inputs[start : start + stretch]:
            started = time.perf_counter()
            results[name].append(work(*value))
            times[name].append(1000 * (time.perf_counter() - started))
    return results, {name: median(own) for name, own in times.items()}


def load_large(inventor, count):
    Workspace.add("large")
    with open_dream("large", for_run=True) as dream:
        add_samples(dream.store, inventor, count)
        dream.store.execute("INSERT INTO places SELECT %(workspace)s, n FROM samples")
        fill(dream)


class ByScan(ByMeaning):
    best = ByMeaning.from_scan


def measure_large(inventor):
    def fused(text, vector, by_meaning=ByMeaning):
        return list(fuse(scope, text, ByWording(scope, text), [by_meaning(scope, model, vector)], 10))[:10]

    queries = list(zip(inventor.texts(QUERIES, 4), np.array(inventor.vectors(QUERIES)), strict=True))
    with open_dream("large") as dream:
        scope, model = Scope(dream.store, dream.session.today), dream.embedder.models[0]
        ways = {
            "scan": lambda text, vector: ByScan(scope, model, vector).best(10),
            "index": lambda text, vector: ByMeaning(scope, model, vector).best(10),
            "fused": fused,
        }
        found, ms = in_turn(ways, queries, stretch=50)
        exact = [fused(text, vector, ByScan) for text, vector in queries]
    _, whole = in_turn({"whole": lambda text, vector: Workspace("large").search(text)}, queries, stretch=50)
    shares = [
        mean(len({*a} & {*b}) / 10 for a, b in zip(*pair, strict=True))
        for pair in ((found["scan"], found["index"]), (exact, found["fused"]))
    ]
    print(f"Exact scan                      {ms['scan']:6.1f} ms")
    print(f"By meaning, through the index   {ms['index']:6.1f} ms  {ms['scan'] / ms['index']:.1f} times faster")
    print(f"Both halves, fused              {ms['fused']:6.1f} ms  {ms['scan'] / ms['fused']:.1f} times faster")
    print(f"Workspace.search, with the model and recording {whole['whole']:.1f} ms")
    print(f"Share of the exact top ten      {shares[0]:.3f} by meaning, {shares[1]:.3f} fused")
    return min(shares) >= 0.98 and ms["scan"] >= 10 * ms["fused"]


def load_beside(inventor, count):
    Workspace.add("first")
    with open_dream("first", for_run=True) as dream:
        dream.store.execute("CREATE DATABASE alone")
        add_samples(dream.store, inventor, max(CROWD))
        for size, share in CROWD.items():
            dream.store.execute(ADD_OTHERS, size=size, count=round(count * share / size), samples=max(CROWD))
        fill(dream)


def measure_beside(inventor):
    """The small workspace comes last, so the planner's statistics may well lack it."""

    def search(url, query):
        os.environ["SLOWWAVE_DATABASE_URL"] = url
        return [(match.text, match.score) for match in Workspace(Path(folder)).search(query)]

    with services.database(load_settings()) as crowded, tempfile.TemporaryDirectory() as folder:
        Path(folder, "memory").mkdir()
        for note in range(60):
            Path(folder, f"memory/{note}.md").write_text("".join(f"- {text}.\n" for text in inventor.texts(5, 12)))
        urls = {"alone": f"{crowded}&dbname=alone", "beside": crowded}
        for url in urls.values():
            os.environ["SLOWWAVE_DATABASE_URL"] = url
            with open_dream(Path(folder), changes=True, for_run=True) as dream:
                ChainRun(dream, DREAM).walk()
        queries = [[text] for text in inventor.texts(QUERIES, 4)]
        found, ms = in_turn({name: partial(search, url) for name, url in urls.items()}, queries, stretch=1)
        del os.environ["SLOWWAVE_DATABASE_URL"]
    same = sum(len(a) == 10 and a == b for a, b in zip(found["alone"], found["beside"], strict=True))
    print(f"Alone {ms['alone']:.1f} ms, beside others {ms['beside']:.1f} ms: {ms['beside'] / ms['alone']:.2f} times")
    print(f"The same ten results and scores for {same} of {QUERIES} queries")
    return same == QUERIES and ms["beside"] <= 1.5 * ms["alone"]


PARTS = {"large": (load_large, measure_large, 100_000), "beside": (load_beside, measure_beside, 1_000_000)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--memories", type=int)
    arguments, usual = parser.parse_args(), load_settings()
    load, measure, full_size = PARTS[arguments.part]
    with tempfile.TemporaryDirectory(prefix="slowwave-", dir="/tmp") as home:
        os.environ.pop("SLOWWAVE_DATABASE_URL", None)
        os.environ.update(SLOWWAVE_HOME=home, SLOWWAVE_MODEL_FOLDER=str(usual.model_folder))
        try:
            inventor = Inventor()
            load(inventor, arguments.memories or full_size)
            return 0 if measure(inventor) else 1
        finally:
            services.down(load_settings())


if __name__ == "__main__":
    sys.exit(main())
