"""The labelled statements as one table, with the features that the judge would see."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.judge import corpus
from benchmarks.real_notes import scoring
from benchmarks.real_notes.samples import FOLDS, Sample, fold_of
from slowwave.model.statement import Statement
from slowwave.notes.embedding import embed
from slowwave.notes.judge.features import note_features
from slowwave.notes.judge.fitted import recurrence
from slowwave.notes.judge.subjects import options
from slowwave.notes.language.punctuation import is_sentence
from slowwave.notes.reader import read_note
from slowwave.notes.titles import file_title
from slowwave.settings import DEFAULT_MODEL, load_settings
from slowwave.text import body_hash, template_hash

REAL = ("samples", "further")
# How much of an entry each label deserves.
_WORTH = {"keep": 1.0, "reference": 0.6, "outdated": 0.35}


@dataclass(frozen=True, slots=True)
class Row:
    kind: str
    sample: Sample
    fold: int
    path: str
    statement: Statement
    seen: dict[str, list[str]]
    options: list[tuple[str, list[str]]]
    recurrence: list[float]
    worth: float
    needed: str
    """The subject that its label asks for, unless it names that already."""

    @property
    def places(self) -> list[str]:
        return _places(self.path, self.statement)


def read_table(stores: Path) -> list[list[Row]]:
    """The rows of each note."""
    found = [(kind, sample, fold_of(sample.name)) for kind in REAL for sample in corpus.real(stores, kind)]
    for kind, samples in (("invented", corpus.invented()), ("plain", corpus.plain())):
        found += [(kind, sample, index % FOLDS) for index, sample in enumerate(samples)]
    return [note for each in found for note in _notes(*each) if note]


def embeddings(texts: list[str], cache: Path) -> np.ndarray:
    known = {}
    if cache.exists():
        with np.load(cache) as stored:
            known = dict(zip(stored["hashes"], stored["vectors"], strict=True))
    if new := sorted({text for text in texts if body_hash(text) not in known}):
        known |= zip(map(body_hash, new), embed(new, DEFAULT_MODEL, load_settings().model_folder), strict=True)
        np.savez(cache, hashes=list(known), vectors=list(known.values()))
    return np.array([known[body_hash(text)] for text in texts])


def _notes(kind: str, sample: Sample, fold: int) -> list[list[Row]]:
    notes = {path: read_note(text).statements for path, text in sample.notes.items()}
    templates, bodies = defaultdict(set), defaultdict(set)
    for path, statements in notes.items():
        for statement in statements:
            templates[template_hash(statement.body)].add(path)
            bodies[body_hash(statement.body)].add(path)

    def row(path: str, statement: Statement, seen: dict[str, list[str]]) -> Row:
        labels = scoring.labels_of(sample, statement.text, _places(path, statement))
        worth = max((_WORTH[label["label"]] for label in labels), default=0.0)
        subjects = [sample.subject(label) for label in labels]
        needed = "" if any(scoring.names(statement.text, subject) for subject in subjects) else "".join(subjects[:1])
        own = bodies[body_hash(statement.body)]
        others = templates[template_hash(statement.body)] - own
        recurs = recurrence(min(len(others), 20), len(own), is_sentence=is_sentence(statement.body))
        titles = [] if statement.subject else options(statement, file_title(path))
        return Row(kind, sample, fold, path, statement, seen, titles, recurs, worth, needed)

    return [
        [row(path, *each) for each in zip(statements, note_features(path, statements), strict=True)]
        for path, statements in notes.items()
    ]


def _places(path: str, statement: Statement) -> list[str]:
    return [f"{path}:{line}" for line in range(statement.start_line, statement.end_line + 1)]
