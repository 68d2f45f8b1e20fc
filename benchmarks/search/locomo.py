"""Reads LoCoMo conversations as memories and questions, and scores a search on them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

CONVERSATIONS = ("conv-26", "conv-41", "conv-43", "conv-47", "conv-49")
TUNED_ON = CONVERSATIONS[:3]
_ADVERSARIAL = 5


@dataclass(frozen=True)
class Fact:
    text: str
    time: datetime
    turns: frozenset[str]


@dataclass(frozen=True)
class Conversation:
    name: str
    facts: dict[str, list[Fact]]
    """The conversation in two forms: its "observations", and its raw "turns"."""
    questions: list[tuple[str, frozenset[str]]]
    """Each question that has an answer, with the turns that give it."""

    @property
    def questions_only(self) -> list[str]:
        return [question for question, _ in self.questions]

    def shares_found(self, form: str, results: list[list[int]]) -> Iterator[float]:
        """Yield the share of each question's turns that its results cite. A result is the number of a fact."""
        for (_, evidence), numbers in zip(self.questions, results, strict=True):
            cited = {turn for number in numbers for turn in self.facts[form][number].turns}
            yield len(evidence & cited) / len(evidence)


def read(path: Path) -> list[Conversation]:
    samples = json.loads(path.read_text(encoding="utf-8"))
    return [_conversation(sample) for sample in samples if sample["sample_id"] in CONVERSATIONS]


def _conversation(sample: dict) -> Conversation:
    sessions, observations, turns = sample["conversation"], [], []
    for key, by_speaker in sample["observation"].items():
        session = key.removesuffix("_observation")
        time = datetime.strptime(sessions[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        observations += [Fact(text, time, _turns(cited)) for facts in by_speaker.values() for text, cited in facts]
        turns += [
            Fact(f"{turn['speaker']}: {turn['text']}", time, _turns(turn["dia_id"])) for turn in sessions[session]
        ]
    asked = [(item["question"], _turns(item["evidence"])) for item in sample["qa"] if item["category"] != _ADVERSARIAL]
    facts = {"observations": observations, "turns": turns}
    return Conversation(sample["sample_id"], facts, [(question, cited) for question, cited in asked if cited])


def _turns(cited: object) -> frozenset[str]:
    return frozenset(re.findall(r"D\d+:\d+", str(cited)))
