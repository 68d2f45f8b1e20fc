"""The embedding model."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from slowwave.errors import ModelUnavailableError
from slowwave.settings import DEFAULT_MODEL

if TYPE_CHECKING:
    from fastembed import TextEmbedding

__all__ = ["DEFAULT_MODEL", "embed", "load"]


def embed(texts: Sequence[str], model: str, cache_folder: Path) -> NDArray[np.float32]:
    """One vector of unit length for each text."""
    # One at a time: a quantised model scales by the batch, so a text's vector would depend on its neighbours.
    vectors = np.array(list(load(model, cache_folder).embed(texts, batch_size=1)), dtype=np.float32)
    vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors


@cache
def load(model: str, cache_folder: Path) -> "TextEmbedding":
    """Load the model, downloading it on first use."""
    from fastembed import TextEmbedding

    _register_default()
    try:
        return TextEmbedding(model, cache_dir=str(cache_folder))
    except Exception as error:  # fastembed, the hub and ONNX Runtime share no narrower class
        raise ModelUnavailableError(
            f"The embedding model {model} could not be loaded: {error} "
            "Check the network, and the name in SLOWWAVE_EMBEDDING_MODEL."
        ) from error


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
        model_file="onnx/model_quantized.onnx",
    )
