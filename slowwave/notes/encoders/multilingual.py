"""The model for some fifty languages, paraphrase-multilingual-MiniLM-L12-v2.

Four fifths of its weights are the table of its 250,000 tokens. That stays on disk, and a text reads only its own rows.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from slowwave.notes.encoders.runtime import open_graph, pinned_file
from slowwave.settings import MULTILINGUAL_MODEL

REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
"""Stored vectors record only the model's name, so its weights must not change."""

_WINDOW = 126  # It was trained on 128 tokens, counting the two that mark the start and the end.
_START, _END, _UNKNOWN = 0, 2, 3
_ROW_BYTES = 384 * 2


class Multilingual:
    def __init__(self, folder: Path, *, offline: bool) -> None:
        # SentencePiece needs a sixth of the memory that the same vocabulary takes in the `tokenizers` library.
        vocabulary = pinned_file(MULTILINGUAL_MODEL, REVISION, "sentencepiece.bpe.model", folder, offline=offline)
        converted = converted_folder(folder)
        if not converted.exists():
            _download_and_convert(folder, converted, offline=offline)
        self._tokenizer = SentencePieceProcessor(model_file=str(vocabulary))
        self._graph = open_graph(converted / "layers.onnx")
        self._table = os.open(converted / "tokens.float16", os.O_RDONLY)

    def encode(self, text: str) -> Iterator[tuple[NDArray[Any], int]]:
        # The model numbers its tokens one higher than SentencePiece does, except for the unknown token.
        ids = [id + 1 if id else _UNKNOWN for id in self._tokenizer.encode(text)]
        for start in range(0, len(ids) or 1, _WINDOW):
            part = ids[start : start + _WINDOW]
            rows = b"".join(os.pread(self._table, _ROW_BYTES, id * _ROW_BYTES) for id in (_START, *part, _END))
            tokens = np.frombuffer(rows, np.float16).astype(np.float32).reshape(1, len(part) + 2, -1)
            yield self._graph.run(None, {"tokens": tokens})[0][0].mean(axis=0), len(part)

    def count_tokens(self, word: str) -> int:
        return len(self._tokenizer.encode(word))


def converted_folder(folder: Path) -> Path:
    return folder / f"multilingual-{REVISION[:8]}"


def _download_and_convert(folder: Path, converted: Path, *, offline: bool) -> None:
    """Make the converted folder, which appears whole or not at all, and then delete the larger download."""
    with FileLock(f"{converted}.lock"):
        if converted.exists():
            return
        weights = pinned_file(MULTILINGUAL_MODEL, REVISION, "model.safetensors", folder, offline=offline)
        with TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, "converted")
            # A process of its own gives back all the memory that the conversion takes.
            command = [sys.executable, "-P", "-m", f"{__package__}.conversion", str(weights), str(draft)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
                raise OSError(f"its conversion failed ({cause})")
            draft.rename(converted)
        weights.resolve().unlink()
        weights.unlink(missing_ok=True)
