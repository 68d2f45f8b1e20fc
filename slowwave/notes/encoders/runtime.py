"""What the built-in models share: files from the model hub, and ONNX Runtime."""

import os
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads this when it is imported.

import onnxruntime  # type: ignore[import-untyped]


def pinned_file(model: str, revision: str, name: str, folder: Path, *, offline: bool) -> Path:
    """Return the path of a model's file at a revision, contacting the hub only if the file is not in the folder."""
    # This is the hub's documented layout. Its client is slow to import, so it is left for downloads.
    path = folder / f"models--{model.replace('/', '--')}" / "snapshots" / revision / name
    if path.exists():
        return path
    if offline:
        raise FileNotFoundError(name)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, name, revision=revision, cache_dir=folder))


def open_graph(path: Path) -> Any:
    """Load an ONNX graph to run on one thread, since these models are too small to gain from more on one text."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # Both would keep memory while a server idles.
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
