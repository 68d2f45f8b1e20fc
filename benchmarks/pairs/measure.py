"""Measure how often restatements and corrections are found, how often a true fact is lost, and how long the rules take.

It runs without embeddings. The pairs in held_out.txt are invented and model-labelled. The model that wrote the rules
wrote them too, after the rules were fixed, and most of the unrelated pairs are near misses on purpose. The rules were
adjusted on tuning.txt, LoCoMo, and the `homelab` and `tickets` workspaces, so those give optimistic results.

A PATH is a file of labelled pairs, a labelled workspace, or LoCoMo's JSON file.

usage: python benchmarks/pairs/measure.py [--show] PATH...
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from pathlib import Path

from slowwave.model.fact import Fact
from slowwave.notes.language.claim import read_claim
from slowwave.notes.language.keys import pair_keys
from slowwave.notes.language.relation import CORRECTIONS, Relation, relate
from slowwave.notes.reader import read_note

COMMON_KEY = 50
PROPOSALS = 8
RIGHT = {"restates": (Relation.RESTATES,), "corrects": CORRECTIONS, "unrelated": (Relation.UNRELATED,)}


def labelled_pairs(path: Path):
    label = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif line and not line.startswith("#"):
            yield label, *line.split(" | ")


def measure_pairs(path: Path, show) -> dict:
    verdicts = defaultdict(Counter)
    for label, earlier, later in labelled_pairs(path):
        meet = set(pair_keys(earlier)) & set(pair_keys(later))
        relation = relate(Fact(earlier), Fact(later), None) if meet else Relation.UNRELATED
        verdicts[label][relation] += 1
        if relation not in RIGHT[label]:
            show(label, relation, earlier, later)
    return verdicts


def judged_pairs(memories: list[tuple[str, str]]):
    """Each (day, text) against the earlier ones that share most of its rare keys, as a dream does it."""
    day_of = {text: day for day, text in reversed(memories)}
    keys = {text: pair_keys(text) for _, text in memories}
    rarity = Counter(key for held in keys.values() for key in held)
    holders = defaultdict(list)
    for later, held in keys.items():
        shared = Counter(text for key in held if rarity[key] <= COMMON_KEY for text in holders[key])
        for earlier, _ in shared.most_common(PROPOSALS):
            together = day_of[earlier] == day_of[later]
            yield relate(Fact(earlier), Fact(later), None, rarity=rarity, together=together), earlier, later
        for key in held:
            holders[key].append(later)


def measure_workspace(folder: Path, show) -> dict:
    labels = [json.loads(line) for line in (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines()]
    outdated = {label["needle"] for label in labels if label["kind"] == "superseded"}
    durable = {label["needle"] for label in labels if label["label"] == "durable"}
    notes = sorted((folder / "memory").rglob("*.md"), key=lambda note: note.name)
    memories = [
        (note.name[:10], statement.text)
        for note in notes
        for statement in read_note(note.read_text(encoding="utf-8")).statements
    ]
    verdicts, displaced = Counter(), set()
    for relation, earlier, later in judged_pairs(memories):
        verdicts[relation] += 1
        if relation is not Relation.UNRELATED:
            show(folder.name, relation, earlier, later)
        if relation in CORRECTIONS:
            displaced |= {needle for needle in outdated | durable if needle in earlier}
    return {
        **verdicts,
        "outdated_found": f"{len(displaced & outdated)}/{len(outdated)}",
        "durable_displaced": f"{len(displaced & durable)}/{len(durable)}",
    }


def measure_locomo(path: Path, show) -> dict:
    verdicts, pairs = Counter(), []
    for conversation in json.loads(path.read_text(encoding="utf-8")):
        memories = [
            (session, observation[0])
            for session, speakers in conversation["observation"].items()
            for observations in speakers.values()
            for observation in observations
        ]
        for relation, earlier, later in judged_pairs(memories):
            verdicts[relation] += 1
            pairs.append((earlier, later))
            if relation is not Relation.UNRELATED:
                show(conversation["sample_id"], relation, earlier, later)
    read_claim.cache_clear()
    texts = [(text,) for text in {later for _, later in pairs}]
    return {
        **verdicts,
        "keys_us": microseconds(pair_keys, texts),
        "relate_us": microseconds(lambda earlier, later: relate(Fact(earlier), Fact(later), None), pairs),
    }


def microseconds(function, calls: list[tuple]) -> int:
    start = time.process_time()
    for arguments in calls:
        function(*arguments)
    return round((time.process_time() - start) / len(calls) * 1e6)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print the pairs behind the counts")
    options = parser.parse_args()

    def show(*parts: str) -> None:
        if options.show:
            print(*parts, sep=" | ")

    for path in options.paths:
        measure = {".txt": measure_pairs, ".json": measure_locomo}.get(path.suffix, measure_workspace)
        print(path.name, json.dumps(measure(path, show)))
