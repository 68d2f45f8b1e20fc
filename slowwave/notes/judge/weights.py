"""Loads and saves the judge's weights. Features are hashed, so the file contains no word of the training notes."""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from slowwave.errors import InputError

SHIPPED = Path(__file__).with_name("weights.npz")
BUCKETS = 2**20
FEATURES_VERSION = 1
"""Increase this whenever a feature changes its name or meaning, and then fit the weights again."""

Vector = NDArray[np.float32]


@dataclass(frozen=True, slots=True, eq=False)
class Weights:
    line: Vector
    """The weights of a statement's own features, indexed by hash bucket."""
    company: Vector
    """The weights of the features that compare a statement's score with its neighbours' scores."""
    doubt: Vector
    """The weight of the chance that a statement lacks a subject that it needs."""
    meaning: Vector
    """A weight for each dimension of the default model's embedding, followed by a constant."""
    recurrence: Vector
    subject: Vector
    """The weights for choosing a title as a statement's subject, indexed by hash bucket."""
    version: str = field(default="", kw_only=True)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).astype(np.float16) for name in _ARRAYS}
        np.savez_compressed(path, features_version=FEATURES_VERSION, **arrays)


_ARRAYS = [each.name for each in fields(Weights) if not each.kw_only]


def buckets(features: Iterable[str]) -> list[int]:
    return sorted({crc32(feature.encode(errors="replace")) % BUCKETS for feature in features})


def load_weights(path: Path | None = None) -> Weights:
    """Load the judge's weights from a file, or else the shipped ones. Raises InputError if they are unusable."""
    path = path or SHIPPED
    try:
        return _load(path, path.stat().st_mtime_ns)
    except OSError as error:
        cause = error.strerror
    except (ValueError, KeyError, IndexError, EOFError, BadZipFile):
        cause = "it does not hold weights for this release's judge"
    raise InputError(
        f"The judge's weights in {path} cannot be used: {cause}. "
        "Name a file from `python -m benchmarks.judge.fit` in SLOWWAVE_JUDGE_WEIGHTS, or unset that."
    )


@lru_cache(maxsize=2)
def _load(path: Path, modified: int) -> Weights:
    content = path.read_bytes()
    stored = np.load(io.BytesIO(content))
    if stored["features_version"] != FEATURES_VERSION:
        raise ValueError(path)
    version = f"{FEATURES_VERSION}.{hashlib.sha256(content).hexdigest()[:8]}"
    return Weights(*(stored[name].astype(np.float32) for name in _ARRAYS), version=version)
