"""How likely a text is to be a lasting fact, and not a status, a leftover task or a fragment."""

import json
import math
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from slowwave.embedding import DEFAULT_MODEL
from slowwave.notes.cues import Cue
from slowwave.ranking.candidate import Candidate
from slowwave.ranking.features import features, is_latin, is_plain_sentence

MIN_DURABILITY = 0.6

# Log-odds, like the fitted weights. These are set by reasoning: the training lines stand in no note.
_PLACE: dict[str, float] = {
    Cue.OPEN_TASK: -6.0,
    Cue.DONE_TASK: -5.0,
    Cue.STARTS_WITH_TIME: -1.0,
    Cue.BESIDE_SNAPSHOT: -1.0,
}
# Losing a plainly stated fact is worse than keeping a dull one, so refusing it takes more.
_PLAIN_SENTENCE = 0.9
# A line that recurs with new numbers is a reading, unless it is a sentence like "Dock 4 takes lorries."
_TEMPLATE = -1.5
_TEMPLATE_OF_PLAIN_SENTENCE = -0.4
_TEMPLATE_NOTES_FOR_FULL_WEIGHT = 3
# All before the last sentence, or before a colon that comes too late to end a label.
_STORY = re.compile(r"(?:.{10,}\w\w[.!] |.{4,}[。！]|[^:;]{30,}: |[^:：]{6,}[^\x00-\x7f][:：](?! ))(?=.{10})")
_STORY_CHARS = 600
_LESSON_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class Model:
    """Two logistic regressions, made by `benchmarks/ranking/fit_judge.py`."""

    bias: float
    weights: dict[str, float]
    embedding_bias: float
    embedding_weights: NDArray[np.float32]
    embedding_share: float


def durability(candidate: Candidate, model: Model | None = None) -> float:
    """From 0 to 1. Recalls play no part, so that being found often cannot redeem junk."""
    return 1 / (1 + math.exp(-max(sum(log_odds(candidate, model).values()), -30.0)))


def log_odds(candidate: Candidate, model: Model | None = None) -> dict[str, float]:
    """What each signal says for or against the text lasting."""
    model = model or _shipped_model()
    wording = _wording(candidate.text, model)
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


def _wording(text: str, model: Model) -> float:
    def odds(part: str) -> float:
        return model.bias + math.fsum(model.weights.get(name, 0.0) for name in features(part))

    # A lesson often follows the story that taught it: "Got it wrong again. Drafts go to her first."
    story = _STORY.match(text[:_STORY_CHARS])
    whole = odds(text)
    return whole + _LESSON_SHARE * max(odds(text[story.end() :]) - whole, 0.0) if story else whole


def _template(candidate: Candidate) -> float:
    if not candidate.template_notes or not any(map(str.isdigit, candidate.text)):
        return 0.0
    weight = _TEMPLATE_OF_PLAIN_SENTENCE if is_plain_sentence(candidate.text) else _TEMPLATE
    return weight * min(candidate.template_notes / _TEMPLATE_NOTES_FOR_FULL_WEIGHT, 1.0)


@cache
def _shipped_model() -> Model:
    fields = json.loads(files(__package__).joinpath("judge.json").read_text(encoding="utf-8"))
    fields["embedding_weights"] = np.array(fields["embedding_weights"], dtype=np.float32)
    return Model(**fields)
