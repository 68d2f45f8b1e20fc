"""Downloads, loads and runs the embedding model."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from slowwave.errors import ModelUnavailableError
from slowwave.settings import DEFAULT_MODEL
from slowwave.text import digest, one_line

if TYPE_CHECKING:
    from fastembed import TextEmbedding


DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""The default model's pinned revision. Stored vectors record only the model's name, so its weights must not change."""
PAUSE_MINUTES = 15

_MAX_THREADS = 8
_WEIGHTS = "onnx/model_quantized.onnx"
_TOKENIZER_FILES = ("config.json", "special_tokens_map.json", "tokenizer_config.json", "tokenizer.json")

_loading = threading.Lock()


@dataclass(frozen=True, slots=True)
class Embedder:
    model: str
    folder: Path

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return embed(texts, self.model, self.folder)

    def load(self) -> None:
        load(self.model, self.folder)

    def allow_download(self) -> None:
        """Allow another download at once, though one failed recently. Dreams do this, as nobody waits for them."""
        with suppress(OSError):
            _failure_file(self.model, self.folder).unlink()


def embed(texts: Sequence[str], model: str, cache_folder: Path) -> NDArray[np.float32]:
    """Return a unit-length vector for each text. A text too long for the model gets the mean of its parts."""
    with _loading:  # A server's threads share one copy.
        embedder = load(model, cache_folder)
    # The default model is too small to gain from several cores on one text, so each core takes a text of its own.
    threads = min(len(texts), os.cpu_count() or 1, _MAX_THREADS) if _is_default(model) else 1
    if threads <= 1:
        return np.array([_vector(embedder, text) for text in texts], dtype=np.float32)
    with ThreadPoolExecutor(threads) as pool:
        return np.array(list(pool.map(partial(_vector, embedder), texts)), dtype=np.float32)


@cache
def load(model: str, cache_folder: Path) -> "TextEmbedding":
    """Load the model, downloading it on first use. After a failure, no process downloads it for a while."""
    failure = _recent_failure(model, cache_folder)
    try:
        return _open(model, cache_folder, offline=failure is not None)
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


def _is_default(model: str) -> bool:
    return model.casefold() == DEFAULT_MODEL.casefold()


def _vector(embedder: "TextEmbedding", text: str) -> NDArray[Any]:
    parts = list(_windows(embedder.model, text))
    # One at a time: a quantised model scales by the batch, so a text's vector would depend on its neighbours.
    found = np.array(list(embedder.embed(parts, batch_size=1)), dtype=np.float32)
    return _unit(np.average(_unit(found), axis=0, weights=[len(part) or 1 for part in parts]))


def _unit(vectors: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _windows(model: Any, text: str) -> Iterator[str]:
    """Split a text into parts that fit the model, since the tokenizer would silently drop the rest."""
    window = model.tokenizer.truncation["max_length"]
    while len((tokens := model.tokenizer.encode(text)).ids) >= window:
        end = max(end for _, end in tokens.offsets)
        if not end or not text[end:].strip():
            break
        yield text[:end]
        text = text[end:]
    yield text


def _failure_file(model: str, cache_folder: Path) -> Path:
    return cache_folder / f".failed-{digest(model)}"


def _recent_failure(model: str, cache_folder: Path) -> str | None:
    file = _failure_file(model, cache_folder)
    with suppress(OSError):
        if abs(time.time() - file.stat().st_mtime) < 60 * PAUSE_MINUTES:
            return file.read_text(encoding="utf-8", errors="replace")
    return None


def _open(model: str, cache_folder: Path, *, offline: bool) -> "TextEmbedding":
    from fastembed import TextEmbedding

    if not _is_default(model):
        return TextEmbedding(model, cache_dir=str(cache_folder), local_files_only=offline)
    _register_default()
    paths = [_pinned_file(name, cache_folder, offline=offline) for name in (*_TOKENIZER_FILES, _WEIGHTS)]
    return TextEmbedding(model, cache_dir=str(cache_folder), specific_model_path=str(Path(paths[0]).parent), threads=1)


def _pinned_file(name: str, cache_folder: Path, *, offline: bool) -> str:
    """Return the path of a default model's file at the pinned revision, contacting the hub only if it is not cached."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(path := try_to_load_from_cache(DEFAULT_MODEL, name, cache_folder, DEFAULT_REVISION), str):
        return path
    if offline:
        raise FileNotFoundError(name)
    return hf_hub_download(DEFAULT_MODEL, name, revision=DEFAULT_REVISION, cache_dir=cache_folder)


@cache
def _register_default() -> None:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        model=DEFAULT_MODEL,
        pooling=PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=DEFAULT_MODEL),
        dim=384,
        model_file=_WEIGHTS,
    )
