"""The judge's fitted numbers. Features are hashed, so the file holds no word of the notes that it was fitted to."""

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
"""Raised whenever a feature changes its name or meaning, after which the weights must be fitted again."""

Vector = NDArray[np.float32]


@dataclass(frozen=True, slots=True, eq=False)
class Weights:
    line: Vector
    """By bucket: what a statement's wording and place say for it."""
    company: Vector
    """What its neighbours' odds add."""
    doubt: Vector
    """What the chance of a missing subject takes away."""
    meaning: Vector
    """Along the default model's embedding; then a constant."""
    recurrence: Vector
    subject: Vector
    """By bucket: what speaks for a title as a statement's subject."""
    version: str = field(default="", kw_only=True)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).astype(np.float16) for name in _ARRAYS}
        np.savez_compressed(path, features_version=FEATURES_VERSION, **arrays)


_ARRAYS = [each.name for each in fields(Weights) if not each.kw_only]


def buckets(features: Iterable[str]) -> list[int]:
    return sorted({crc32(feature.encode(errors="replace")) % BUCKETS for feature in features})


def load_weights(path: Path | None = None) -> Weights:
    """The shipped weights, unless a file is named."""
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
