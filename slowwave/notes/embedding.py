"""Chooses, loads and runs the embedding models."""

import ctypes
import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from slowwave.errors import ModelUnavailableError
from slowwave.settings import BY_LANGUAGE, DEFAULT_MODEL, MULTILINGUAL_MODEL
from slowwave.text import WORD, digest, one_line

PAUSE_MINUTES = 15

_BUILT_IN = (DEFAULT_MODEL, MULTILINGUAL_MODEL)
_MAX_THREADS = 8
_LETTERS_PER_TOKEN = 2.5

_loading: dict[str, threading.Lock] = {}


class Encoder(Protocol):
    def encode(self, text: str) -> Iterator[tuple[NDArray[Any], int]]:
        """Split a text into parts that fit the model, and yield each part's vector and length."""

    def count_tokens(self, word: str) -> int: ...


@dataclass(frozen=True, slots=True)
class Embedder:
    """The models that the setting `embedding_model` allows, and the folder that holds them."""

    setting: str
    folder: Path

    @property
    def by_language(self) -> bool:
        return self.setting == BY_LANGUAGE

    @property
    def models(self) -> tuple[str, ...]:
        """The models whose vectors a search can use. The first is the usual one."""
        return _BUILT_IN if self.by_language else (self.setting,)

    def embed(self, texts: Sequence[str], model: str | None = None) -> NDArray[np.float32]:
        model = model or self.models[0]
        self.load(model)
        return embed(texts, model, self.folder)

    def knows_a_word(self, text: str, model: str) -> bool:
        """Return whether the text has a word that the model knows. If not, its vector resembles any other noise.

        A model reads an unknown word as many short tokens. In other scripts, known words look like that too.
        """
        count, words = self.load(model).count_tokens, WORD.findall(text)
        return any(not word.isascii() or count(word) <= max(1, len(word) / _LETTERS_PER_TOKEN) for word in words)

    def load(self, model: str) -> Encoder:
        return load(model, self.folder)

    def allow_download(self) -> None:
        """Allow another download at once, though one failed recently. Dreams do this, as nobody waits for them."""
        for model in self.models:
            with suppress(OSError):
                _failure_file(model, self.folder).unlink()


def embed(texts: Sequence[str], model: str, cache_folder: Path) -> NDArray[np.float32]:
    """Return a unit-length vector for each text. A text too long for the model gets the mean of its parts."""
    vector_of = partial(_vector, load(model, cache_folder))
    # A built-in model runs on one thread, so each core takes a text of its own.
    if len(texts) <= 1 or model not in _BUILT_IN:
        return np.array(list(map(vector_of, texts)), dtype=np.float32)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        return np.array(list(pool.map(vector_of, texts)), dtype=np.float32)


def load(model: str, cache_folder: Path) -> Encoder:
    """Load the model, downloading it on first use. After a failure, no process downloads it for a while."""
    with _loading.setdefault(model, threading.Lock()):  # A server's threads share one copy.
        return _loaded(model, cache_folder)


def needs_long_download(model: str, cache_folder: Path) -> bool:
    """Return whether `load` would first download the multilingual model, which can take minutes."""
    if model.casefold() != MULTILINGUAL_MODEL.casefold():
        return False
    from slowwave.notes.encoders.multilingual import converted_folder

    return not converted_folder(cache_folder).exists() and _recent_failure(model, cache_folder) is None


@cache
def _loaded(model: str, cache_folder: Path) -> Encoder:
    failure = _recent_failure(model, cache_folder)
    try:
        encoder = _open(model, cache_folder, offline=failure is not None)
    except Exception as error:  # fastembed, the hub and ONNX Runtime share no narrower class
        cause = failure or one_line(str(error))
        if failure is None:
            with suppress(OSError):  # The cause is raised below. Without the file, the next call only tries again.
                cache_folder.mkdir(parents=True, exist_ok=True)
                _failure_file(model, cache_folder).write_text(cause, encoding="utf-8")
        raise ModelUnavailableError(
            f"The embedding model {model} could not be loaded: {cause.rstrip('.')}. Check the network, the name in "
            f"SLOWWAVE_EMBEDDING_MODEL and the files in {cache_folder}. The download is tried again by the next "
            f"dream, or {PAUSE_MINUTES} minutes after it failed."
        ) from error
    with suppress(AttributeError):  # Only glibc has this. It otherwise keeps the memory that loading has freed.
        ctypes.CDLL(None).malloc_trim(0)
    return encoder


def _vector(encoder: Encoder, text: str) -> NDArray[Any]:
    return _unit(np.sum([_unit(vector) * (length or 1) for vector, length in encoder.encode(text)], axis=0))


def _unit(vector: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(vector / np.linalg.norm(vector))


def _failure_file(model: str, cache_folder: Path) -> Path:
    return cache_folder / f".failed-{digest(model)}"


def _recent_failure(model: str, cache_folder: Path) -> str | None:
    file = _failure_file(model, cache_folder)
    with suppress(OSError):
        if abs(time.time() - file.stat().st_mtime) < 60 * PAUSE_MINUTES:
            return file.read_text(encoding="utf-8", errors="replace")
    return None


def _open(model: str, cache_folder: Path, *, offline: bool) -> Encoder:
    """Open a model, importing only the libraries that it needs."""
    if model.casefold() == DEFAULT_MODEL.casefold():
        from slowwave.notes.encoders.english import English

        return English(cache_folder, offline=offline)
    if model.casefold() == MULTILINGUAL_MODEL.casefold():
        from slowwave.notes.encoders.multilingual import Multilingual

        return Multilingual(cache_folder, offline=offline)
    from slowwave.notes.encoders.other import Other

    return Other(model, cache_folder, offline=offline)
