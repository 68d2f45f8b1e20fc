"""What does the judge's cut keep from the editor? `python -m benchmarks.editor.cut STORES WEIGHTS`.

Every labelled sample is read, with weights fitted without its workspace. For several cuts this prints the share of
memories that would be asked about, and the share of the `keep` facts that are lost to the cut. Facts that the editor
cannot see for another reason (the reader refused the line, it is someone else's words, it is private) stand apart.
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.real_notes import samples
from benchmarks.real_notes.dreaming import as_entries, trial
from benchmarks.real_notes.scoring import labels_of
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.flows.nightly import PROMOTE
from slowwave.notes.judge.odds import ASKED_FROM
from slowwave.store import catalogue
from slowwave.store.runs.stage import Options

CUTS = sorted({0.005, 0.01, 0.02, 0.03, 0.05, 0.1, ASKED_FROM})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path)
    parser.add_argument("weights", type=Path)
    arguments = parser.parse_args()
    total: Counter = Counter()
    for name in samples.names():
        sample = samples.read(arguments.stores, name)
        with trial(sample, arguments.weights) as run:
            run.write(sample.notes)
            with open_dream(run.folder, run.now, changes=True, for_run=True) as dream:
                ChainRun(dream, PROMOTE, Options(ask_editor=False)).walk()
                memories = {memory.id: memory for memory in catalogue.all_memories(dream.store, "active")}
                seen = dream.editor.questions.about(list(memories))
        best: Counter = Counter()
        for question in seen:
            for label in labels_of(sample, *as_entries([memories[question.memory.id]])[0]):
                fact = label.get("same_as", label["at"])
                best[fact] = max(best[fact], question.probability)
        wanted = {label.get("same_as", at) for at, label in sample.labels.items() if label["label"] == "keep"}
        total.update(memories=len(memories), wanted=len(wanted), unseen=len(wanted - best.keys()))
        for cut in CUTS:
            total["asked", cut] += sum(question.probability >= cut for question in seen)
            total["lost", cut] += sum(best[fact] < cut for fact in wanted & best.keys())
    print(f"{total['memories']:,} memories, {total['wanted']:,} facts to keep, {total['unseen']} of them unseen anyway")
    for cut in CUTS:
        asked, lost = total["asked", cut] / total["memories"], total["lost", cut] / total["wanted"]
        print(f"cut {cut:<6} asked {asked:.2f}  lost {lost:.3f}{'  (shipped)' * (cut == ASKED_FROM)}")


if __name__ == "__main__":
    main()
