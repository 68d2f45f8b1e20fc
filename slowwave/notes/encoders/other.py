"""Any model that fastembed offers, for those who name their own."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fastembed import TextEmbedding
from numpy.typing import NDArray

from slowwave.notes.encoders.english import windows


class Other:
    def __init__(self, model: str, folder: Path, *, offline: bool) -> None:
        self._model: Any = TextEmbedding(model, cache_dir=str(folder), local_files_only=offline)

    def encode(self, text: str) -> Iterator[tuple[NDArray[Any], int]]:
        parts = list(windows(self._model.model.tokenizer, text))
        # One at a time: a quantised model scales by the batch, so a text's vector would depend on its neighbours.
        return zip(self._model.embed(parts, batch_size=1), map(len, parts), strict=True)

    def count_tokens(self, word: str) -> int:
        return len(self._model.model.tokenizer.encode(word, add_special_tokens=False))
