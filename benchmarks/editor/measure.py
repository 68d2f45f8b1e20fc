"""An editor on real notes: `python -m benchmarks.editor.measure ask|score STORES WEIGHTS FOLDER`.

`ask` dreams on the first ten labelled samples, with weights fitted without each, and writes FOLDER/NAME.request.json.
Have a model answer each in FOLDER/NAME.answer.jsonl, without sight of the labels. `score` then damages every rewording
in those answers and puts it to the checker, applies the answers through the installed command, and scores the files as
`benchmarks.real_notes.measure` does. The aim is 0.08 junk, 0.85 clean and 0.60 kept; and that 95% of each kind of
fault are refused, and under 10% of the honest rewordings.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.editor.faults import seed_faults
from benchmarks.real_notes import samples
from benchmarks.real_notes.dreaming import Trial, as_entries, trial_in
from benchmarks.real_notes.scoring import rates, score
from slowwave.dream import open_dream
from slowwave.editor.answer import read_answer
from slowwave.editor.checker import Allowance, check
from slowwave.editor.request import tokens_in

SAMPLES = 10


def checked_faults(run: Trial, answer: str, rng: Random) -> Iterator[tuple[str, bool]]:
    """Each honest rewording and each damaged copy of an accepted one, with whether it is refused."""
    rewordings = [proposal for proposal in read_answer(answer).proposals.values() if proposal.text]
    with open_dream(run.folder, run.now) as dream:
        questions = dream.editor.questions
        asked = {question.memory.id: question for question in [*questions.entries(), *questions.unasked()]}

    def is_refused(line: str) -> bool:
        return bool(check(read_answer(line), asked, Allowance(len(asked), 0), lambda text: False).refused)

    for proposal in rewordings:
        line = proposal.model_dump_json(exclude_none=True)
        yield "honest", is_refused(line)
        if not is_refused(line):
            cited = [each for id in proposal.ids for each in asked[id].cited.values()]
            for kind, text in seed_faults(proposal.text, cited, rng):
                yield kind, is_refused(proposal.model_copy(update={"text": text}).model_dump_json(exclude_none=True))
            yield "unknown id", is_refused(line.replace(rng.choice(proposal.ids), rng.randbytes(8).hex()))
            yield "broken JSON", is_refused(line[: rng.randrange(1, len(line))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["ask", "score"])
    for name in ("stores", "weights", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--skip", type=int, default=0, help="start after this many samples")
    parser.add_argument("--show", action="store_true", help="print every entry with its verdict, and every refusal")
    arguments = parser.parse_args()
    totals, faults, rng = defaultdict(Counter), defaultdict(list), Random(0)
    for name in samples.names()[arguments.skip :][:SAMPLES]:
        sample = samples.read(arguments.stores, name)
        run = trial_in(arguments.folder.resolve() / name, sample, arguments.weights)
        request, answer = (arguments.folder / f"{name}.{kind}" for kind in ("request.json", "answer.jsonl"))
        if arguments.step == "ask":
            run.write(sample.notes)
            run.policy()
            run.dream()
            print(name, run.command("edit", request, "--request"), flush=True)
            continue
        for kind, refused in checked_faults(run, answer.read_text(encoding="utf-8"), rng):
            faults[kind].append(refused)
        totals["judge alone"] += score(sample, as_entries(run.entries()))[0]
        result = run.command("edit", answer)
        counts, verdicts = score(sample, as_entries(run.entries()))
        totals["with the editor"] += counts
        tokens = [tokens_in(file.read_text(encoding="utf-8")) for file in (request, answer)]
        print(name, json.dumps({**rates(counts), "tokens": tokens, "refused": len(result["refused"])}), flush=True)
        for verdict, text in [*verdicts, *(("refused", each) for each in result["refused"])] if arguments.show else ():
            print(f"  {verdict:<12}{text!r}")
    for way, counts in totals.items():
        print(way, json.dumps(rates(counts)))
    for kind, outcomes in faults.items():
        print(f"{kind}: {sum(outcomes)} of {len(outcomes)} refused")


if __name__ == "__main__":
    main()
