"""Setting the questions, and marking files against them. Neither step knows who wrote a file."""

import random
from collections import Counter

from benchmarks.exam.model import Model, json_lines
from benchmarks.exam.notes import Subject
from slowwave.text import tokens_in

_SET = """'notes' are an AI agent's notes. Write 20 questions on what that agent must know, unasked, three months \
after the last note: people, rules, decisions, main systems, long-running projects and lessons. Each has one short \
answer that the notes give. Up to ten are facts that 'owners_file' also holds, and up to four are values that changed \
during the notes, where the answer is the last value. Ask for no secret. Answer in JSON Lines, one line for each: \
{"question": "...", "answer": "...", "owners": true, "changed": false}"""

_MARK = """Each of 'files' is an AI agent's memory file. Mark each question against each file by itself: 'right' if \
the file gives the answer, in any words or language; 'partly' if it gives only part of it; 'wrong' if it gives another \
or an old value, or the old and the new with no way to tell which holds; otherwise 'absent'. Also count each file's \
passing statements: those that will be stale within a month, such as a status, a to-do or a reading. Answer in JSON \
Lines, one line for each file, with one mark for each question, in order: \
{"file": "A", "marks": ["right", "absent"], "passing": 3}"""

_WITH_CONTEXT = """ A question's 'recalled' lines count as part of the file for that question alone, and not towards \
passing statements."""


def set_questions(subject: Subject, model: Model) -> list[dict]:
    return json_lines(model.do("questions", _SET, notes=subject.notes, owners_file=subject.owners_file))


def mark(name: str, questions: list[dict], files: dict[str, str], model: Model) -> dict[str, Counter]:
    """Count each competitor's marks. The files are shuffled and unnamed."""
    order = random.Random(name).sample(sorted(files), len(files))
    authors = {chr(ord("A") + place): author for place, author in enumerate(order)}
    shown = {letter: files[author] for letter, author in authors.items()}
    lines = json_lines(model.do("mark", _MARK, questions=_numbered(questions), files=shown))
    return {authors[line["file"]]: _counts(questions, line, shown[line["file"]]) for line in lines}


def mark_with_context(questions: list[dict], file: str, added: list[str], model: Model) -> Counter:
    """Count the marks of a file together with what the context added for each question."""
    asked = [question | {"recalled": text} for question, text in zip(_numbered(questions), added, strict=True)]
    (line,) = json_lines(model.do("mark", _MARK + _WITH_CONTEXT, questions=asked, files={"A": file}))
    return _counts(questions, line, file) + Counter(added=sum(map(tokens_in, added)))


def _numbered(questions: list[dict]) -> list[dict]:
    return [{"number": n, "question": q["question"], "answer": q["answer"]} for n, q in enumerate(questions, 1)]


def _counts(questions: list[dict], line: dict, file: str) -> Counter:
    counts = Counter(line["marks"], files=1, passing=line["passing"], chars=len(file))
    for question, given in zip(questions, line["marks"], strict=True):
        for group in ["questions", *(group for group in ("owners", "changed") if question.get(group))]:
            counts.update({group: 1, f"{group} right": given == "right"})
    return counts
