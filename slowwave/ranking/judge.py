"""How likely a text is to be a lasting fact, and not a status, a leftover task or a fragment."""

import json
import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from slowwave.embedding import DEFAULT_MODEL
from slowwave.notes.cues import Cue
from slowwave.ranking.candidate import Candidate
from slowwave.ranking.features import features, is_latin, is_plain_sentence

MIN_DURABILITY = 0.5

# Log-odds, like the fitted weights. These are set by reasoning: the training lines stand in no note.
_PLACE: dict[str, float] = {
    Cue.OPEN_TASK: -6.0,
    Cue.DONE_TASK: -5.0,
    Cue.STARTS_WITH_TIME: -1.0,
    Cue.BESIDE_SNAPSHOT: -1.0,
    Cue.TIMED_HEADING: -0.5,
}
# Losing a plainly stated fact is worse than keeping a dull one, so the fitted weights must be sure to refuse it.
_PLAIN_SENTENCE = 0.8
# Bounded, because true facts can share a template too: a plain "Dock 4 takes lorries." outweighs it.
_TEMPLATE = -1.0
_TEMPLATE_NOTES_FOR_FULL_WEIGHT = 3


@dataclass(frozen=True, slots=True)
class Model:
    """Two logistic regressions, made by `benchmarks/ranking/fit_judge.py`."""

    bias: float
    weights: dict[str, float]
    embedding_bias: float
    embedding_weights: NDArray[np.float32]
    embedding_share: float


def durability(candidate: Candidate) -> float:
    """From 0 to 1. Recalls play no part, so that being found often cannot redeem junk."""
    return 1 / (1 + math.exp(-max(sum(log_odds(candidate).values()), -30.0)))


def log_odds(candidate: Candidate, model: Model | None = None) -> dict[str, float]:
    """What each signal says for or against the text lasting."""
    model = model or _shipped_model()
    wording = model.bias + math.fsum(model.weights.get(name, 0.0) for name in features(candidate.text))
    meaning = 0.0
    if (embedding := readable_embedding(candidate)) is not None:
        wording *= 1 - model.embedding_share
        meaning = model.embedding_share * (model.embedding_bias + float(embedding @ model.embedding_weights))
    return {
        "wording": wording,
        "meaning": meaning,
        "plain": _PLAIN_SENTENCE * is_plain_sentence(candidate.text),
        "place": sum(_PLACE.get(cue, 0.0) for cue in candidate.cues),
        "template": _template(candidate),
    }


def readable_embedding(candidate: Candidate) -> NDArray[np.float32] | None:
    """The embedding, if it comes from the default model and that model knows the script."""
    if candidate.embedding_model == DEFAULT_MODEL and is_latin(candidate.text):
        return candidate.embedding
    return None


def _template(candidate: Candidate) -> float:
    if not candidate.template_notes or not any(map(str.isdigit, candidate.text)):
        return 0.0
    return _TEMPLATE * min(candidate.template_notes / _TEMPLATE_NOTES_FOR_FULL_WEIGHT, 1.0)


@cache
def _shipped_model() -> Model:
    fields = json.loads(files(__package__).joinpath("judge.json").read_text(encoding="utf-8"))
    fields["embedding_weights"] = np.array(fields["embedding_weights"], dtype=np.float32)
    return Model(**fields)
