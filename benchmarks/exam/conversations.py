"""Does a small context answer as much as the whole conversation?

    python -m benchmarks.exam.conversations LOCOMO_JSON OUT NAME... --model COMMAND [--editor COMMAND]

Each conversation of LoCoMo (Maharana et al., 2024) goes in as messages, with a dream after it. A model answers
questions from slowwave's context for each question, and again from the whole conversation. Then it marks both answers
blind. NAME is a conversation's `sample_id`, and COMMAND is as for the exam. Keep OUT out of the project.
"""

import argparse
import json
import os
import random
import shlex
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count, takewhile
from pathlib import Path

from benchmarks.exam import model as asking
from benchmarks.exam.model import Model, json_lines
from slowwave import Workspace
from slowwave.errors import NotFoundError
from slowwave.text import tokens_in

_UNANSWERABLE = 5
"""LoCoMo's category of questions that the conversation does not answer."""

_ANSWER = """Answer each of 'questions' in a few words from 'material', which comes from a conversation between two \
people. Work out a date from the day on which it was said. If unsure, give your best guess. Answer in JSON Lines, one \
line for each: {"number": 1, "answer": "..."}"""

_MARK = """For each of 'questions', say whether answers A and B give the 'expected' answer, in any words. A date that \
names the same time counts, and so does a list with most of the expected items. Answer in JSON Lines, one line for \
each: {"number": 1, "A": true, "B": false}"""


def sessions(conversation: dict) -> list[list[dict]]:
    """Return each session's turns as messages. The first speaker is the user."""
    found = []
    for name in takewhile(conversation.__contains__, (f"session_{number}" for number in count(1))):
        start = datetime.strptime(conversation[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        found.append(
            [
                {
                    "role": "user" if turn["speaker"] == conversation["speaker_a"] else "assistant",
                    "name": turn["speaker"],
                    "content": turn["text"] + (f" [image: {turn['blip_caption']}]" if "blip_caption" in turn else ""),
                    "time": start + timedelta(seconds=place),
                }
                for place, turn in enumerate(conversation[name])
            ]
        )
    return found


def contexts(given: argparse.Namespace, name: str, talks: list[list[dict]], questions: list[dict]) -> list[str]:
    folder = given.out / name / "workspace"
    folder.mkdir(parents=True, exist_ok=True)
    workspace = Workspace(folder, now=talks[-1][-1]["time"] + timedelta(days=1))
    with suppress(NotFoundError):
        workspace.remove()
    (folder / "MEMORY.md").unlink(missing_ok=True)
    for number, messages in enumerate(talks, 1):
        workspace.messages(f"session {number}", messages)
    workspace.dream()
    return [workspace.context(each["question"], max_tokens=given.max_tokens).text for each in questions]


def answers(model: Model, material: str, questions: list[dict]) -> list[str]:
    asked = [{"number": number, "question": each["question"]} for number, each in enumerate(questions, 1)]
    return [str(line["answer"]) for line in json_lines(model.do("answer", _ANSWER, questions=asked, material=material))]


def sit(given: argparse.Namespace, sample: dict) -> Counter:
    name, chance = sample["sample_id"], random.Random(sample["sample_id"])
    model, talks = Model(given.model, given.out / name / "examiner"), sessions(sample["conversation"])
    questions = chance.sample([each for each in sample["qa"] if each["category"] != _UNANSWERABLE], given.questions)
    whole = "\n".join(
        "\n".join([f"## {talk[0]['time']:%Y-%m-%d}", *(f"{it['name']}: {it['content']}" for it in talk)])
        for talk in talks
    )
    small = contexts(given, name, talks, questions)
    with ThreadPoolExecutor(len(questions) + 1) as pool:
        from_whole = pool.submit(answers, model, whole, questions)
        # Each question has a request of its own, so that it cannot draw on another's context.
        from_small = list(pool.map(lambda text, question: answers(model, text, [question])[0], small, questions))
    given_by = {"context": from_small, "whole conversation": from_whole.result()}
    authors = [dict(zip("AB", chance.sample(sorted(given_by), 2), strict=True)) for _ in questions]
    sheet = [
        {"number": n + 1, "question": each["question"], "expected": each["answer"]}
        | {letter: given_by[author][n] for letter, author in authors[n].items()}
        for n, each in enumerate(questions)
    ]
    marks = json_lines(model.do("mark", _MARK, questions=sheet))
    right = Counter(who[letter] for who, mark in zip(authors, marks, strict=True) for letter in who if mark[letter])
    tokens = {"context tokens": sum(map(tokens_in, small)), "whole conversation tokens": tokens_in(whole) * len(small)}
    return right + Counter(tokens, questions=len(questions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--model", required=True, help="answers and marks")
    parser.add_argument("--editor", help="slowwave's editor; by default there is none")
    parser.add_argument("--questions", type=int, default=40, help="for each conversation")
    parser.add_argument("--max-tokens", type=int, default=1500)
    given = parser.parse_args()
    if given.editor:
        command = [sys.executable, asking.__file__, given.editor, str((given.out / "editor").resolve())]
        os.environ["SLOWWAVE_EDITOR_COMMAND"] = shlex.join(command)
    samples = [it for it in json.loads(given.locomo.read_text(encoding="utf-8")) if it["sample_id"] in given.names]
    with ThreadPoolExecutor(len(samples)) as pool:
        total = sum(pool.map(lambda sample: sit(given, sample), samples), Counter())
    print("| Given | Right | Tokens for a question |\n|---|---|---|")
    for who in ("context", "whole conversation"):
        print(f"| {who} | {total[who]} of {total['questions']} | {total[f'{who} tokens'] // total['questions']:,} |")


if __name__ == "__main__":
    main()
