"""The built-in judge, which scores a statement as a sum of named reasons that a person can read.

Each reason is in log-odds. These come from the note and the memory itself; ranking adds the rest.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from slowwave.model.candidate import Candidate
from slowwave.model.protocols import Grounds, Judge, Judged
from slowwave.model.statement import Cue, Statement
from slowwave.notes.judge.features import GROUPS, is_plain, note_features, plain_share
from slowwave.notes.judge.subjects import with_subject
from slowwave.notes.judge.weights import Vector, Weights, buckets, load_weights
from slowwave.notes.language.grammar import has_only_generic_words
from slowwave.notes.language.punctuation import is_sentence
from slowwave.settings import DEFAULT_MODEL
from slowwave.text import is_latin

_WIDEST_GAP = 3.0
# The penalty for a line with a check box, which is a task however it is worded, or with only a date or the like.
_NO_FACT = -6.0
# A bonus for notes that are mostly plain sentences, as their authors write less noise. It is set by hand, because the
# training notes include few of them.
_PLAIN_SHARES, _PLAIN_NOTE_BONUS = (0.25, 0.55), (0.0, 0.6)
_WORDS_WEIGHED = 60
_WORDS_SHOWN = 4
_ANY_NOTE = "memory/2000-01-01.md"
_DAILY = 4


def judge_note(path: str, statements: Sequence[Statement], weights: Weights) -> list[Judged]:
    seen = note_features(path, statements)
    own = np.array([[weights.line[buckets(each[group])].sum() for group in GROUPS] for each in seen])
    own = own.reshape(-1, len(GROUPS))
    among = company(statements, own.sum(axis=1)) @ weights.company
    own[:, GROUPS.index("note")] += np.interp(plain_share(statements), _PLAIN_SHARES, _PLAIN_NOTE_BONUS)
    judged = []
    for statement, parts, of_company in zip(statements, own, among, strict=True):
        named, doubt = with_subject(statement, path, weights.subject)
        grounds = dict(zip(GROUPS, parts, strict=True)) | {"company": of_company, "subject": doubt * weights.doubt[0]}
        if Cue.OPEN_TASK in statement.cues or Cue.DONE_TASK in statement.cues or has_only_generic_words(named.text):
            grounds["form"] += _NO_FACT
        judged.append(Judged(named, {name: round(float(odds), 3) for name, odds in grounds.items()}))
    return judged


class FittedJudge:
    """The default `Judge`. It loads the shipped weights, or those in a given file, on first use."""

    def __init__(self, weights_file: Path | None = None) -> None:
        self._file = weights_file

    @property
    def version(self) -> str:
        return load_weights(self._file).version

    def judge(self, path: str, statements: Sequence[Statement]) -> list[Judged]:
        return judge_note(path, statements, load_weights(self._file))

    def hindsight(self, candidate: Candidate) -> Grounds:
        """Return two further reasons for or against a memory: its embedding, and whether it recurs in other notes."""
        weights, embedding = load_weights(self._file), usable_embedding(candidate)
        recurs = recurrence(
            candidate.template_notes, candidate.tally.sightings, is_sentence=is_sentence(candidate.text)
        )
        # This is centred on zero, so that a memory with no usable embedding is neither raised nor lowered.
        meaning = 0.0 if embedding is None else float(embedding @ weights.meaning[:-1] + weights.meaning[-1])
        return {"meaning": meaning, "recurrence": float(weights.recurrence @ recurs)}


def judge_text(judge: Judge, text: str, cues: tuple[str, ...] = ()) -> Grounds:
    """Score a text that is in no note, as if it were a note's only line."""
    alone = Statement(text, text, "", 1, 1, cues or (Cue.BULLET,), markdown=text)
    return judge.judge(_ANY_NOTE, [alone])[0].grounds


def telling_words(judge: Judge, body: str) -> dict[str, float]:
    """Return the words whose removal would change a line's score most, each with the log-odds that it adds."""

    def odds(parts: list[str]) -> float:
        return judge_text(judge, " ".join(parts)).get("wording", 0.0) if parts else 0.0

    words = body.split()[:_WORDS_WEIGHED]
    whole = odds(words)
    added = {word: round(whole - odds([other for other in words if other != word]), 2) for word in words}
    weightiest = sorted(added, key=lambda word: -abs(added[word]))[:_WORDS_SHOWN]
    return {word: added[word] for word in weightiest if len(words) > 1}


def company(statements: Sequence[Statement], odds: Vector) -> Vector:
    """Return features of each statement's context: how much better its paragraph, section and neighbours score.

    A plain sentence stands alone, so its own score counts again instead, the more so in a note of such sentences.
    """
    paragraphs, sections = defaultdict(list), defaultdict(list)
    for statement, own in zip(statements, odds, strict=True):
        paragraphs[statement.start_line].append(own)
        sections[statement.titles[:1]].append(own)
    of_paragraph = {line: np.mean(each) for line, each in paragraphs.items()}
    of_section = {titles: np.mean(each) for titles, each in sections.items()}
    rows, plainness = [], plain_share(statements)
    for index, (statement, own) in enumerate(zip(statements, odds, strict=True)):
        beside = odds[max(index - 1, 0) : index + 2].mean()
        means = np.array([of_paragraph[statement.start_line], of_section[statement.titles[:1]], beside])
        gaps = np.clip(means - own, -_WIDEST_GAP, _WIDEST_GAP)
        rows.append([gaps[0], 0, 0, plainness, plainness * own] if is_plain(statement) else [*gaps, 0, 0])
    return np.array(rows, dtype=np.float32).reshape(-1, 5)


def recurrence(template_notes: int, days_written: int, *, is_sentence: bool) -> list[float]:
    """Return the features for how a line recurs: with new numbers, unchanged on a few days, or on many days.

    New numbers suggest a status reading, unless the line is a sentence. A few repeats suggest that it matters.
    """
    as_template = 0.0 if is_sentence else math.log1p(template_notes)
    return [as_template, float(1 < days_written < _DAILY), float(days_written >= _DAILY)]


def usable_embedding(candidate: Candidate) -> Vector | None:
    """Return a memory's embedding if it is from the default model and the text is in Latin script, or else None."""
    if candidate.embedding_model == DEFAULT_MODEL and is_latin(candidate.text):
        return candidate.embedding
    return None
