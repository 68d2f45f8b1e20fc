"""Run the ranking rules without a database, from notes and recalls to the lines of MEMORY.md."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from os import environ
from pathlib import Path

import numpy as np

from slowwave.model.candidate import Candidate
from slowwave.model.fact import Fact
from slowwave.model.protocols import Grounds
from slowwave.model.room import Room
from slowwave.model.statement import Statement
from slowwave.model.tally import Tally
from slowwave.notes.embedding import embed
from slowwave.notes.judge.fitted import FittedJudge
from slowwave.notes.judge.odds import judged
from slowwave.notes.reader import read_note
from slowwave.pipeline.promote.selection import choose
from slowwave.pipeline.rank.score import Score
from slowwave.settings import DEFAULT_MODEL
from slowwave.text import body_hash, normalise, template_hash, terms

MARKERS_AND_HEADINGS = 120
NO_LIMIT = 10**9
UNDATED = date(2026, 1, 1)


@dataclass
class Memory:
    statement: Statement
    grounds: Grounds
    days: set[date] = field(default_factory=set)
    recalls: list[tuple[datetime, str, float, float]] = field(default_factory=list)
    """Time, query, share of the hit, and search score."""


@cache
def embedding(text: str) -> np.ndarray:
    folder = Path(environ.get("FASTEMBED_CACHE_PATH", Path(tempfile.gettempdir(), "fastembed_cache")))
    return embed([text], DEFAULT_MODEL, folder)[0]


def candidates(notes: dict[str, str], recalls: list[dict]) -> list[Candidate]:
    judge = FittedJudge()
    memories: dict[str, Memory] = {}
    by_note: dict[str, list[Memory]] = defaultdict(list)
    templates: dict[str, set[str]] = defaultdict(set)
    for path, text in sorted(notes.items()):
        for each in judge.judge(path, read_note(text).statements):
            statement = each.statement
            memory = memories.setdefault(body_hash(statement.body), Memory(statement, each.grounds))
            memory.days.add(_day(path))
            by_note[path].append(memory)
            templates[template_hash(statement.body)].add(path)
    for recall in recalls:
        for hit in recall["hits"]:
            _credit(recall, hit, by_note[hit["path"]])
    read = [
        Candidate(
            id=key,
            fact=Fact.from_columns(memory.statement.text, memory.statement.subject),
            day=max(memory.days),
            cues=memory.statement.cues,
            tally=_tally(memory),
            template_notes=min(len(templates[template_hash(memory.statement.body)]) - 1, 20),
            embedding=embedding(memory.statement.text),
            embedding_model=DEFAULT_MODEL,
            grounds=memory.grounds,
        )
        for key, memory in memories.items()
    ]
    return [judged(candidate, judge) for candidate in read]


def promote(eligible: list[Candidate], scores: list[Score], budget: int) -> list[str]:
    room = Room(budget - MARKERS_AND_HEADINGS, NO_LIMIT, NO_LIMIT)
    chosen = choose(eligible, scores, room=room, already_said=[], max_new=NO_LIMIT, cost=_cost).chosen
    texts = {candidate.id: candidate.text for candidate in eligible}
    return [f"- {texts[key]}" for key in chosen]


def _cost(candidate: Candidate) -> Room:
    line = f"- {candidate.text}\n"
    return Room(len(line), 1, len(line.encode()))


def _day(path: str) -> date:
    name = Path(path).name
    return date.fromisoformat(name[:10]) if name[:4].isdigit() else UNDATED


def _credit(recall: dict, hit: dict, memories: list[Memory]) -> None:
    chunk, query = normalise(hit["text"]), terms(recall["query"])
    found = [memory for memory in memories if normalise(memory.statement.body) in chunk]
    overlaps = [len(query & terms(memory.statement.text)) for memory in found]
    if not any(overlaps):
        overlaps = [1] * len(found)
    time = datetime.fromisoformat(recall["time"])
    for memory, overlap in zip(found, overlaps, strict=True):
        if overlap:
            memory.recalls.append((time, recall["query"], overlap / sum(overlaps), hit["score"]))


def _tally(memory: Memory) -> Tally:
    relevances = [share * score for _, _, share, score in memory.recalls]
    return Tally(
        sightings=len(memory.days),
        recalls=len(memory.recalls),
        credit=sum(share for _, _, share, _ in memory.recalls),
        relevance=sum(relevances),
        best_relevance=max(relevances, default=0.0),
        unique_queries=len({query for _, query, _, _ in memory.recalls}),
        recall_days=len({time.date() for time, *_ in memory.recalls}),
        first_note_day=min(memory.days),
        last_note_day=max(memory.days),
        last_recalled_at=max((time for time, *_ in memory.recalls), default=None),
    )
