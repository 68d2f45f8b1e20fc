"""Measure what a first dream promotes from real notes.

Each sample gets a first dream through the installed command, with the default policy, no recalls, and weights that were
fitted without its workspace. An entry is clean if it is not junk, outdated, repeated or without its subject. Kept is
the share of the facts labelled `keep` that the file holds. The aim is 0.20 junk and 0.70 clean, with 0.20 kept.

STORES holds a clone at `OWNER+NAME/repo` for each repository that `samples` names. WEIGHTS is the folder that
`benchmarks.judge.fit` wrote, and `slowwave` must be on PATH. To draw the manual's plot too, add `--show --curve
docs/images/caution.png`.

usage: python -m benchmarks.real_notes.measure STORES WEIGHTS
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.real_notes import samples
from benchmarks.real_notes.dreaming import as_entries, trial
from benchmarks.real_notes.scoring import rates, score
from slowwave.policy import Promotion

PROBABILITIES = (0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85)


def plot(curve: dict[float, dict[str, float]], workspaces: int, file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    labels = {"clean": "entries that are clean", "junk": "entries that are junk", "kept": "facts to keep that are kept"}
    for name, label in labels.items():
        axes.plot(list(curve), [point[name] for point in curve.values()], marker="o", label=label)
    axes.axvline(Promotion().min_probability, color="grey", linestyle=":", label="default")
    axes.set(xlabel="promotion.min_probability", ylabel="share", ylim=(0, 0.9))
    axes.legend(ncols=2, frameon=False, loc="upper left")
    top = axes.secondary_xaxis("top", xlabel="entries a workspace")
    top.set_ticks(list(curve), [f"{point['entries'] / workspaces:.0f}" for point in curve.values()])
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--show", action="store_true", help="print every entry with its verdict")
    parser.add_argument("--curve", type=Path, help="plot other values of promotion.min_probability into this file")
    arguments = parser.parse_args()
    totals: dict[str | float, Counter] = defaultdict(Counter)
    for name in samples.names():
        sample = samples.read(arguments.stores, name)
        with trial(sample, arguments.weights) as run:
            run.write(sample.notes)
            counts, verdicts = score(sample, as_entries(run.dream()))
            for group in ("all", "mostly English" if sample.is_english else "other languages"):
                totals[group].update(counts, workspaces=1)
            print(name, json.dumps(rates(counts)), flush=True)
            for verdict, text in verdicts if arguments.show else ():
                print(f"  {verdict:<12}{text!r}")
            for probability in PROBABILITIES if arguments.curve else ():
                run.policy(f"[promotion]\nmin_probability = {probability}\nmax_per_run = 1000")
                totals[probability].update(score(sample, as_entries(run.would_promote()))[0], workspaces=1)
    for group, counts in totals.items():
        print(group, json.dumps({"workspaces": counts["workspaces"], **rates(counts)}))
    if arguments.curve:
        plot({each: rates(totals[each]) for each in PROBABILITIES}, len(samples.names()), arguments.curve)


if __name__ == "__main__":
    main()
