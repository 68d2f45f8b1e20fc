"""Embed the common words of some fifty languages in one space, for `fit_word_weights`.

The model is published without an ONNX file that fastembed could pin, so its twelve layers are run here with NumPy. That
takes some minutes, and the result is kept beside the downloaded model.
"""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import regex
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from slowwave.notes import embedding
from slowwave.settings import DEFAULT_MODEL, load_settings

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MODELS = load_settings().home / "models"
LAYERS = HEADS = 12
COMMONEST_PIECES = 170_000
WORD = regex.compile(
    r"▁([\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\p{Devanagari}]{3,}|\p{Hangul}+)|▁?([\p{Han}\p{Katakana}\p{Hiragana}ー]{1,6})"
)


def encode(ids: np.ndarray, weights: dict[str, np.ndarray]) -> np.ndarray:
    """Return the mean of BERT's last layer for each row of token ids."""

    def dense(x: np.ndarray, name: str) -> np.ndarray:
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalised(x: np.ndarray, name: str) -> np.ndarray:
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    count, length = ids.shape
    x = weights["embeddings.word_embeddings.weight"][ids] + weights["embeddings.position_embeddings.weight"][:length]
    x = normalised((x + weights["embeddings.token_type_embeddings.weight"][0]).reshape(ids.size, -1), "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        query, key, value = (
            dense(x, f"{layer}.attention.self.{part}").reshape(count, length, HEADS, -1).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        attention = np.exp(query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5)
        attended = (attention / attention.sum(axis=-1, keepdims=True) @ value).swapaxes(1, 2).reshape(x.shape)
        x = normalised(x + dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = dense(x, f"{layer}.intermediate.dense")
        inner *= (1 + np.tanh(inner * (0.79788 + 0.035677 * inner * inner))) / 2
        x = normalised(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    return x.reshape(count, length, -1).mean(axis=1)


def compute() -> dict[str, np.ndarray]:
    """Embed the model's own word pieces, and the whole English words that the default model knows."""
    file = hf_hub_download(MODEL, "tokenizer.json", cache_dir=MODELS)
    tokenizer, weights = (
        Tokenizer.from_file(file),
        load_file(hf_hub_download(MODEL, "model.safetensors", cache_dir=MODELS)),
    )
    pieces = json.loads(Path(file).read_text(encoding="utf-8"))["model"]["vocab"]
    english = embedding.load(DEFAULT_MODEL, MODELS).tokenizer.get_vocab()
    tokens = {word: tokenizer.encode(word).ids for word in sorted(english) if word.isascii() and word.isalpha()}
    for id, (piece, _) in enumerate(pieces[:COMMONEST_PIECES]):
        if found := WORD.fullmatch(piece):
            tokens.setdefault((found[1] or found[2]).lower(), [0, id, 2])
    by_length = defaultdict(list)
    for word, ids in tokens.items():
        by_length[len(ids)].append(word)
    batches = [words[start : start + 256] for words in by_length.values() for start in range(0, len(words), 256)]
    vectors = np.concatenate([encode(np.array([tokens[word] for word in batch]), weights) for batch in batches])
    return {"words": np.array([word for batch in batches for word in batch]), "vectors": vectors}


def word_vectors() -> tuple[list[str], np.ndarray]:
    """Return the words in order, and their centred unit vectors. A last, constant part marks a word as known."""
    if not (file := MODELS / "word_vectors.npz").exists():
        np.savez(file, **compute())
    with np.load(file) as stored:
        order = np.argsort(stored["words"])
        words, vectors = stored["words"][order].tolist(), stored["vectors"][order]
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return words, np.pad(vectors, ((0, 0), (0, 1)), constant_values=0.2)
