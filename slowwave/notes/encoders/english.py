"""The small English model, all-MiniLM-L6-v2, which is published as a quantised ONNX graph."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from slowwave.notes.encoders.runtime import open_graph, pinned_file
from slowwave.settings import DEFAULT_MODEL

REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""Stored vectors record only the model's name, so its weights must not change."""
_WINDOW = 512


class English:
    def __init__(self, folder: Path, *, offline: bool) -> None:
        vocabulary, graph = (
            pinned_file(DEFAULT_MODEL, REVISION, name, folder, offline=offline)
            for name in ("tokenizer.json", "onnx/model_quantized.onnx")
        )
        self.tokenizer = Tokenizer.from_file(str(vocabulary))
        self.tokenizer.enable_truncation(_WINDOW)
        self.tokenizer.no_padding()
        self._graph = open_graph(graph)

    def encode(self, text: str) -> Iterator[tuple[NDArray[Any], int]]:
        for part in windows(self.tokenizer, text):
            ids = np.array([self.tokenizer.encode(part).ids], dtype=np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            yield self._graph.run(None, inputs)[0][0].mean(axis=0), len(part)

    def count_tokens(self, word: str) -> int:
        return len(self.tokenizer.encode(word, add_special_tokens=False))


def windows(tokenizer: Any, text: str) -> Iterator[str]:
    """Split a text into parts that fit the model, since the tokenizer would silently drop the rest."""
    window = tokenizer.truncation["max_length"]
    while len((tokens := tokenizer.encode(text)).ids) >= window:
        end = max(end for _, end in tokens.offsets)
        if not end or not text[end:].strip():
            break
        yield text[:end]
        text = text[end:]
    yield text
