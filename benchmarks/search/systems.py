"""Serves one of the compared systems, in whichever Python has it installed.

Each line of input is a JSON call, `[method, arguments]`, and each line of output is its result and its CPU seconds.
"""

import json
import os
import sys
import tempfile
import time
import uuid

TOP = 5
MODEL = "Xenova/all-MiniLM-L6-v2"


class Slowwave:
    """Uses only the public interface, so that an earlier release can be measured too."""

    def __init__(self) -> None:
        from slowwave import Workspace

        self._workspace, self._count = Workspace.add(f"benchmark-{uuid.uuid4().hex[:8]}"), 0

    def add(self, texts: list[str], times: list[str] | None = None) -> None:
        """Write the texts, and search until all have been embedded, since a write leaves that for later."""
        actions = [
            {"action": "create", "id": f"m{self._count + n}", "text": text, "rationale": "-"}
            | ({"time": times[n]} if times else {})
            for n, text in enumerate(texts)
        ]
        self._workspace.write(actions)
        self._count += len(texts)
        while any(each.code == "embedding_backlog" for each in self._workspace.search("a", record=False).warnings):
            pass

    def search(self, queries: list[str], record: bool = False) -> list[list[int]]:
        return [[int(m.id[1:]) for m in self._workspace.search(each, limit=TOP, record=record)] for each in queries]


class Mem0:
    """Stores each text as it is, with no language model, and embeds as slowwave does: the same model on one thread."""

    def __init__(self, store: str, url: str) -> None:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from mem0 import Memory

        if all(model["model"] != MODEL for model in TextEmbedding.list_supported_models()):
            source, file = ModelSource(hf=MODEL), "onnx/model_quantized.onnx"
            TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, source, dim=384, model_file=file)
        folder = tempfile.mkdtemp(dir=os.environ["MEM0_DIR"])
        place = {"path": f"{folder}/qdrant"} if store == "qdrant" else {"connection_string": url}
        table = {"collection_name": f"m{uuid.uuid4().hex[:8]}", "embedding_model_dims": 384}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": store, "config": place | table},
                "embedder": {"provider": "fastembed", "config": {"model": MODEL, "embedding_dims": 384}},
                "llm": {"provider": "openai", "config": {"api_key": "never used"}},
                "history_db_path": f"{folder}/history.db",
            }
        )
        self._memory.embedding_model.dense_model = TextEmbedding(MODEL, threads=1)
        self._numbers: dict[str, int] = {}

    def add(self, texts: list[str]) -> None:
        added = self._memory.add([{"role": "user", "content": text} for text in texts], user_id="u", infer=False)
        self._numbers |= {row["id"]: number for number, row in enumerate(added["results"], len(self._numbers))}

    def search(self, queries: list[str]) -> list[list[int]]:
        found = (self._memory.search(query, top_k=TOP, filters={"user_id": "u"}) for query in queries)
        return [[self._numbers[row["id"]] for row in each["results"]] for each in found]


def main() -> None:
    kind, *options = sys.argv[1:]
    answers, sys.stdout, system = sys.stdout, sys.stderr, None
    for line in sys.stdin:
        method, arguments = json.loads(line)
        started, result = time.process_time(), None
        if method == "start_empty":
            system = Slowwave() if kind == "slowwave" else Mem0(kind, *options)
        else:
            result = getattr(system, method)(*arguments)
        print(json.dumps([result, time.process_time() - started]), file=answers, flush=True)


if __name__ == "__main__":
    main()
