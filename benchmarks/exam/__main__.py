"""The exam: how much does an agent know from its memory file?

    python -m benchmarks.exam REPOSITORIES OUT NAME... --model COMMAND [--editor COMMAND] [--whole --steps 12]

A model sets 20 questions from each workspace's notes. Then two competitors keep a file from those notes: slowwave
with the model as its editor, and the same model rewriting its own file. The model marks both files blind.

COMMAND reads one JSON request on stdin and prints the answer, as an editor's command does. It must remember nothing
between requests. REPOSITORIES has a bare clone of each NAME at NAME/repo; `real_notes/samples` lists the names.
OUT gets the files, requests and answers. They quote other people's notes, so keep them out of the project.
"""

import argparse
import multiprocessing
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.exam import competitors, grading, notes
from benchmarks.exam.model import Model


def sit(given: argparse.Namespace, name: str) -> dict[str, Counter]:
    subject = notes.read(given.repositories, name, whole=given.whole)
    folder, steps = given.out / name, subject.steps(given.steps)
    examiner = Model(given.model, folder / "examiner")
    models = {who: Model(given.editor or given.model, folder / who) for who in ("rewriting", "slowwave")}
    for model in models.values():
        model.start_counting()
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(grading.set_questions, subject, examiner)
        rewriting = pool.submit(competitors.by_rewriting, steps, given.budget, models["rewriting"])
        workspace = competitors.by_slowwave(steps, given.budget, models["slowwave"], folder / "workspace")
    workspace.export(folder / "slowwave" / "export.jsonl")
    questions, files = asking.result(), {"rewriting": rewriting.result(), "slowwave": workspace.context().text}
    if given.judge_too:
        files["no editor"] = competitors.by_slowwave(steps, given.budget, None, folder / "unedited").context().text
    for who, text in files.items():
        (folder / f"{who}.md").write_text(text, encoding="utf-8")
    marks = grading.mark(name, questions, files, examiner)
    if given.context:
        added = [workspace.context(each["question"], block=False).text for each in questions]
        marks["slowwave and context"] = grading.mark_with_context(questions, files["slowwave"], added, examiner)
    for who, model in models.items():
        marks[who]["tokens"] = model.tokens()
    print(name, *(f"{who} {marks[who]['right']}/{marks[who]['questions']}" for who in marks), sep=", ", flush=True)
    return marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--model", required=True, help="sets the questions and marks the files")
    parser.add_argument("--editor", help="writes the files; by default the same command")
    parser.add_argument("--whole", action="store_true", help="take all of each workspace's notes, not its sample")
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--budget", type=int, default=4000, help="characters for each file")
    parser.add_argument("--judge-too", action="store_true", help="also mark slowwave without an editor")
    parser.add_argument("--context", action="store_true", help="also mark the file with each question's context")
    given, totals = parser.parse_args(), defaultdict(Counter)
    with ProcessPoolExecutor(len(given.names), multiprocessing.get_context("fork")) as pool:
        for marks in pool.map(partial(sit, given), given.names):
            for who, counts in marks.items():
                totals[who].update(counts)
    print("| File | Characters | Right | Owners kept | Changed | Partly | Wrong | Passing in a file | Tokens | Added |")
    print("|---" * 10 + "|")
    for who, n in sorted(totals.items()):
        shares = " | ".join(
            f"{n[f'{g} right'] / max(n[g], 1):.2f} of {n[g]}" for g in ("questions", "owners", "changed")
        )
        rest = f"{n['partly']} | {n['wrong']} | {n['passing'] / n['files']:.1f} | {n['tokens']:,}"
        rest += f" | {n['added'] // n['questions']}"
        print(f"| {who} | {n['chars'] // n['files']:,} | {shares} | {rest} |")


if __name__ == "__main__":
    main()
