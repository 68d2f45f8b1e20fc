"""Measure on real notes whether outdated and repeated lines are kept out of the file, and true facts are left in.

The rules were adjusted on every second repository by name, and the others are held out. Each sample is scored with a
model of repeats that was fitted without its repository. A line has the subject that its label gives, and the file has
room for every line. The owners' hand-written lines are counted once for each sample, and the rule about them was
adjusted on both halves.

STORES holds the clones of the labelled workspaces.

usage: python benchmarks/pairs/real.py STORES
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date
from unittest.mock import patch

from fit import examples, fit
from samples import Line, Sample, parser, read_samples

from slowwave.model.candidate import Candidate
from slowwave.model.fact import Fact
from slowwave.model.room import Room
from slowwave.notes.language import repetition
from slowwave.notes.language.keys import pair_keys
from slowwave.notes.language.relation import Relation, relate
from slowwave.pipeline.promote.hand_written import contradictions, read_lines
from slowwave.pipeline.promote.selection import choose
from slowwave.pipeline.rank.score import Score

COMMON_KEY = 50
PROPOSALS = 8
FOLDS = 5
PLENTY = 10**9

Show = Callable[..., None]


def in_the_store(lines: list[Line], show: Show) -> Counter:
    """What a dream does to the labelled lines, among all the others."""
    keys = [pair_keys(line.text) for line in lines]
    holders = defaultdict(list)
    for index, own in enumerate(keys):
        for key in own:
            holders[key].append(index)
    rarity = {key: len(found) for key, found in holders.items()}
    proposals = set()
    for index, own in enumerate(keys):
        overlap = Counter()
        for key in own:
            if rarity[key] <= COMMON_KEY:
                overlap.update(dict.fromkeys(set(holders[key]) - {index}, COMMON_KEY**2 // rarity[key]))
        proposals |= {(min(index, other), max(index, other)) for other, _ in overlap.most_common(PROPOSALS)}
    outcomes = set()
    for earlier, later in ((lines[a], lines[b]) for a, b in sorted(proposals) if lines[a].label != "junk"):
        one, other = (Fact.from_columns(line.text, line.subject) for line in (earlier, later))
        relation = relate(one, other, together=earlier.day == later.day)
        if relation is not Relation.UNRELATED:
            truth = "repeated" if earlier.fact == later.fact else "outdated" if earlier.label == "outdated" else "true"
            outcomes.add((f"{relation}: {truth}", earlier.at))
            show(relation, truth, earlier.text, later.text)
    return Counter(outcome for outcome, _ in outcomes) + Counter(outdated=sum(x.label == "outdated" for x in lines))


def in_the_file(lines: list[Line], name: str, show: Show) -> Counter:
    """What selection leaves of these lines, given room for all."""
    by_id = {line.at: line for line in lines}
    selection = choose(
        [Candidate(line.at, Fact(line.text), date.min) for line in lines],
        [Score({})] * len(lines),
        room=Room(PLENTY, PLENTY, PLENTY),
        already_said=[],
        max_new=PLENTY,
        cost=lambda candidate: Room(len(candidate.text), 1, len(candidate.text)),
    )
    facts, held = {line.fact for line in lines}, {by_id[id].fact for id in selection.chosen}
    for id, passed in selection.passed_over.items():
        if by_id[id].fact not in held:
            show("lost", by_id[id].text, *(by_id[other].text for other in passed.beaten_by))
    counts = {
        "facts": len(facts),
        "facts lost": len(facts - held),
        "repeats": len(lines) - len(facts),
        "repeats left": len(selection.chosen) - len(held),
    }
    return Counter({f"{name}: {key}": count for key, count in counts.items()})


def against_the_owner(sample: Sample, lines: list[Line], show: Show) -> Counter:
    by_hand = read_lines(sample.memory_file().splitlines(keepends=True))
    warnings = list(contradictions(by_hand, {line.text: line.label != "junk" for line in lines}))
    for line, text in warnings:
        show("warning", line.text, text)
    return Counter(
        {"samples with a file": bool(by_hand), "hand-written lines": len(by_hand), "warnings": len(warnings)}
    )


def measure(sample: Sample, show: Show) -> Counter:
    lines = sample.with_junk()
    return (
        in_the_store(lines, show)
        + in_the_file([line for line in sample.lines if line.label == "keep"], "keep", show)
        + in_the_file([line for line in sample.lines if line.label in ("keep", "reference")], "lasting", show)
        + against_the_owner(sample, lines, show)
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--show", action="store_true", help="print the lines behind the counts")
    options = arguments.parse_args()

    def show(*parts: str) -> None:
        if options.show:
            print(*parts, sep=" || ")

    samples = read_samples(options)
    place = {repo: index for index, repo in enumerate(sorted({sample.repo for sample in samples}))}
    given = [(place[sample.repo] % FOLDS, example) for sample in samples for example in examples(sample.lines)]
    totals = {"adjusted on": Counter(), "held out": Counter()}
    for fold in range(FOLDS):
        repetition.repeats.cache_clear()
        weights = fit(example for own_fold, example in given if own_fold != fold)
        with patch.object(repetition, "weights", weights.copy):
            for sample in samples:
                if place[sample.repo] % FOLDS == fold:
                    totals["held out" if place[sample.repo] % 2 else "adjusted on"] += measure(sample, show)
    print(json.dumps(totals, indent=2, sort_keys=True))


if __name__ == "__main__":
    main()
