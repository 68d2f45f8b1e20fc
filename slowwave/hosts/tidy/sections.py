"""Rate hand-written passages by their text. Recalls are no help, as an agent never searches for what it has loaded."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from statistics import fmean

from slowwave.hosts.tidy.passages import Passage
from slowwave.hosts.tidy.selection import LAST_RESORT, Rating
from slowwave.model.protocols import Judge
from slowwave.model.statement import Statement
from slowwave.notes.days import note_day
from slowwave.notes.judge.odds import ASKED_FROM, probability
from slowwave.notes.language.topics import names_rules, topic_of
from slowwave.notes.reader import read_note
from slowwave.pipeline.memory_file.block import read_block
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.text import body_hash

_REPEATED_FROM = 0.8
_SHORTEST_REPEAT = 30
_SCORE_WITHOUT_STATEMENTS = 0.3
_DAY = re.compile(r"\d{4}[-/.年]\d\d?[-/.月]\d\d?")


def rate_sections(passages: Sequence[Passage], judge: Judge, today: date, half_life: int) -> Iterator[Rating]:
    lines = {passage: hashed_lines(passage) for passage in passages}
    copies = Counter(key for own in lines.values() for key in own)
    for passage in reversed(passages):  # Going backwards keeps the first of several copies.
        own = lines[passage]
        size, unique = sum(map(len, own.values())), [text for key, text in own.items() if copies[key] == 1]
        is_repeated = size - sum(map(len, unique)) >= max(_REPEATED_FROM * size, _SHORTEST_REPEAT)
        if is_repeated and not any(_is_rule(text) or any(map(names_rules, passage.titles)) for text in unique):
            copies.subtract(own.keys())
            yield Rating(passage, "repeated", "the file says it elsewhere too", is_faulty=True)
            continue
        yield _rate_passage(passage, judge, today, half_life)


def decay(age: int, half_life: int) -> float:
    """Return a weight that falls with age, but only to a quarter, since an old fact may still be true."""
    return 0.25 + 0.75 * math.exp2(-max(age, 0) / half_life)


def hashed_lines(passage: Passage) -> dict[str, str]:
    block = read_block(split_lines(passage.text))
    return {body_hash(text): text for text in (*block.texts, *block.foreign) if not text.startswith("#")}


def probabilities(passage: Passage, judge: Judge) -> dict[Statement, float]:
    statements = read_note(f"## {passage.heading}\n" * bool(passage.heading) + passage.text).statements
    judged = judge.judge("MEMORY.md", statements) if statements else []
    return {statement: probability(each.grounds) for statement, each in zip(statements, judged, strict=True)}


def holds_rule(passage: Passage, judged: Mapping[Statement, float]) -> bool:
    worded = (_is_rule(statement.body) and chance >= ASKED_FROM for statement, chance in judged.items())
    return any(map(names_rules, passage.titles)) or any(worded)


def _is_rule(text: str) -> bool:
    return topic_of(text) == "Rules"


def _rate_passage(passage: Passage, judge: Judge, today: date, half_life: int) -> Rating:
    """Rate one passage. Its score is halfway between the mean of its statements and the best of them."""
    judged, values, old_days = probabilities(passage, judge), [], []
    if holds_rule(passage, judged):
        share = sum(len(statement.body) for statement in judged if _is_rule(statement.body)) / len(passage.text)
        score = share + any(map(names_rules, passage.titles))
        return Rating(passage, "standing rule", LAST_RESORT, score, holds_rule=True)
    for statement, chance in judged.items():
        day = _latest_day(" ".join([statement.text, *(title.text for title in statement.titles)]), today)
        age = (today - day).days if day else 0
        values.append(chance * decay(age, half_life))
        old_days += [day] if day and age > half_life else []
    if not judged:
        return Rating(passage, "rarely needed", "it states no fact", _SCORE_WITHOUT_STATEMENTS)
    score = (fmean(values) + max(values)) / 2
    if 2 * len(old_days) > len(judged):
        return Rating(passage, "stale", f"its latest date is {max(old_days)}", score)
    return Rating(passage, "rarely needed", f"the judge gives its lines {fmean(judged.values()):.2f}", score)


def _latest_day(text: str, today: date) -> date | None:
    days = (note_day(written, date.max).day for written in _DAY.findall(text))
    return max((min(day, today) for day in days if day), default=None)
