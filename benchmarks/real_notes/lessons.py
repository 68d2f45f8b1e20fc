"""Measure whether the lessons from an owner's deletions keep junk out of later notes' entries.

It dreams on the earlier half of a workspace's labelled notes, and deletes from the file what the labels call junk. It
then scores the entries from the later half twice: with those lessons, and with the lessons withdrawn. The arguments are
those of `benchmarks.real_notes.measure`.

usage: python -m benchmarks.real_notes.lessons STORES WEIGHTS
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.real_notes import samples
from benchmarks.real_notes.dreaming import Trial, as_entries, trial
from benchmarks.real_notes.samples import Sample
from benchmarks.real_notes.scoring import labels_of, rates, score


def all_labelled(stores: Path, name: str) -> Sample:
    parts = [part for kind in ("samples", "further") if (part := samples.read(stores, name, kind))]
    notes = {path: text for part in parts for path, text in part.notes.items()}
    return Sample(name, dict(sorted(notes.items())), {at: label for part in parts for at, label in part.labels.items()})


def delete_junk(run: Trial, sample: Sample) -> int:
    junk = [text for text, places in as_entries(run.dream()) if not labels_of(sample, text, places)]
    if junk:
        file = run.folder / "MEMORY.md"
        lines = file.read_text(encoding="utf-8").splitlines(keepends=True)
        file.write_text("".join(line for line in lines if not any(text in line for text in junk)), encoding="utf-8")
    return len(junk)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path)
    parser.add_argument("weights", type=Path)
    arguments = parser.parse_args()
    totals: dict[str, Counter] = defaultdict(Counter)
    for name in samples.names():
        sample = all_labelled(arguments.stores, name)
        notes, half = list(sample.notes.items()), len(sample.notes) // 2
        later = dict(notes[half:])
        of_later = Sample(name, later, {at: x for at, x in sample.labels.items() if at.rpartition(":")[0] in later})
        with trial(sample, arguments.weights) as run:
            run.policy("[promotion]\nbudget_chars = 100000\nmax_per_run = 1000")
            run.write(dict(notes[:half]))
            deleted = delete_junk(run, sample)
            run.write(later)
            run.dream()
            for way in ("with lessons", "without"):
                entries = [m for m in run.would_promote() if all(source.path in later for source in m.sources)]
                counts, _ = score(of_later, as_entries(entries))
                totals[way].update(counts, deleted=deleted)
                print(name, deleted, way, json.dumps(rates(counts)), flush=True)
                run.workspace.withdraw_lessons()
    for way, counts in totals.items():
        print(way, json.dumps({"deleted": counts["deleted"], **rates(counts)}))


if __name__ == "__main__":
    main()
