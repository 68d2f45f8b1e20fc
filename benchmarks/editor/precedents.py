"""Do the editor's verdicts spare it later questions? `python -m benchmarks.editor.precedents STORES WEIGHTS`.

The labels play the editor on the earlier half of a sample's notes. The later half is then read, and the questions about
it are counted with those precedents and without, as are the `keep` facts among them. It also prints what that later
night's request costs. Each line ends with the totals so far.
"""

import argparse
import json
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from benchmarks.real_notes import samples
from benchmarks.real_notes.dreaming import Trial, as_entries, trial
from benchmarks.real_notes.samples import Sample
from benchmarks.real_notes.scoring import labels_of
from slowwave import links
from slowwave.dream import Dream, open_dream
from slowwave.editor.request import Questions, tokens_in
from slowwave.notes.judge.odds import ASKED_FROM, probability
from slowwave.pipeline.rank import shortlist
from slowwave.store import catalogue


def facts_by_memory(dream: Dream, sample: Sample) -> dict[str, set[str]]:
    memories = list(catalogue.all_memories(dream.store, "active"))
    labels = (labels_of(sample, *entry) for entry in as_entries(memories))
    return {
        memory.id: {label.get("same_as", label["at"]) for label in found if label["label"] == "keep"}
        for memory, found in zip(memories, labels, strict=True)
    }


def read_notes(dream: Dream) -> Questions:
    links.prepare_ranking(dream)
    return dream.editor.questions


def edit_by_labels(run: Trial, sample: Sample) -> set[str]:
    """Returns the ids of all memories so far."""
    with open_dream(run.folder, run.now, changes=True, for_run=True) as dream:
        asked = [question.memory.id for question in read_notes(dream).unasked()]
        facts = facts_by_memory(dream, sample)
        lines = (json.dumps({"action": "keep" if facts[id] else "drop", "ids": [id]}) for id in asked)
        links.edit(dream, "\n".join(lines), skip_review=False)
    return set(facts)


def later_questions(run: Trial, sample: Sample, earlier: set[str]) -> Counter:
    with open_dream(run.folder, run.now, changes=True, for_run=True) as dream:
        questions = read_notes(dream)
        facts = facts_by_memory(dream, sample)
        seen = [question.memory.id for question in questions.about(sorted(facts.keys() - earlier))]
        grounds = {s.candidate.id: s.candidate.grounds for s in shortlist.standings(dream.session, dream.judge, seen)}
        request, bare = dream.editor.request(), questions.request([])
    counts = Counter(
        samples=1,
        fixed_tokens=tokens_in(bare.model_dump_json()),
        memories_sent=len(request.memories),
        their_tokens=sum(tokens_in(memory.model_dump_json()) for memory in request.memories),
    )
    for way, left_out in (("with", {}), ("without", {"precedents": 0})):
        asked = [id for id in seen if probability({**grounds[id], **left_out}) >= ASKED_FROM]
        counts[f"questions {way}"] = len(asked)
        counts[f"facts {way}"] = len(set().union(*(facts[id] for id in asked)))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path)
    parser.add_argument("weights", type=Path)
    arguments = parser.parse_args()
    total: Counter = Counter()
    for name in samples.names():
        sample = samples.read(arguments.stores, name)
        notes, half = list(sample.notes.items()), len(sample.notes) // 2
        with trial(sample, arguments.weights) as run:
            run.write(dict(notes[:half]))
            earlier = edit_by_labels(run, sample)
            run.write(dict(notes[half:]))
            total.update(later_questions(replace(run, now=run.now + timedelta(days=1)), sample, earlier))
        print(name, json.dumps(total), flush=True)


if __name__ == "__main__":
    main()
