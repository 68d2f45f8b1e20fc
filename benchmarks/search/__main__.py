"""Compare slowwave's search with mem0 2.2.1's, and with an earlier release's, for quality and for CPU time.

mem0 is no dependency. Give it a virtual environment of its own, with
`pip install mem0ai==2.2.1 fastembed 'psycopg[binary,pool]'`. It runs with local Qdrant and with pgvector, with the same
English model and with its telemetry off. Every system is called from Python, and no dream runs.

- quality: the share of a LoCoMo question's evidence that the top five cite, among observations and among raw turns, on
  the two conversations that no weight was tuned on. slowwave is measured with and without each fact's time.
- languages: how many of 30 paraphrases find their fact first, among the ten of its language. They are model-labelled.
- speed: CPU time, with that of all PostgreSQL's processes. The systems take turns, so that other load hits all alike.

usage: python -m benchmarks.search LOCOMO10.json [--mem0 PYTHON] [--release PYTHON] [--only PART...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby, pairwise
from operator import methodcaller
from pathlib import Path
from statistics import mean

import psutil
import psycopg

from benchmarks.search import locomo
from slowwave import services
from slowwave.notes import embedding
from slowwave.settings import MULTILINGUAL_MODEL, load_settings

HERE = Path(__file__).parent
SIZES, QUERIES, STRETCH = (500, 5000), 100, 25


class System:
    def __init__(self, process: subprocess.Popen, server: psutil.Process) -> None:
        self._process, self._server = process, server
        self.seconds = 0.0
        """The CPU time of the latest call."""

    def call(self, method: str, *arguments: object):
        before = self._server_seconds()
        print(json.dumps([method, arguments]), file=self._process.stdin, flush=True)
        result, seconds = json.loads(self._process.stdout.readline())
        self.seconds = seconds + self._server_seconds() - before
        return result

    def _server_seconds(self) -> float:
        total = 0.0
        for process in (*self._server.children(), self._server):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total


def quality(systems: dict[str, System], conversations: list[locomo.Conversation]) -> None:
    def shares(system: System, form: str, dated: bool) -> Iterator[float]:
        for conversation in conversations:
            if conversation.name not in locomo.TUNED_ON:
                facts = conversation.facts[form]
                system.call("start_empty")
                system.call("add", [f.text for f in facts], *[[f.time.isoformat() for f in facts]] * dated)
                yield from conversation.shares_found(form, system.call("search", conversation.questions_only))

    for form in ("observations", "turns"):
        row = at_once(systems, lambda system, form=form: mean(shares(system, form, False)))
        row["slowwave with times"] = mean(shares(systems["slowwave"], form, True))
        show(f"Evidence in the top five {form}", row, ".3f")


def languages(systems: dict[str, System], conversations: object) -> None:
    def right(system: System) -> int:
        count = 0
        for _, own in groupby(rows, key=lambda row: row[0]):
            _, facts, queries = zip(*own, strict=True)
            system.call("start_empty")
            system.call("add", facts)
            count += sum(found[:1] == [number] for number, found in enumerate(system.call("search", queries)))
        return count

    embedding.load(MULTILINGUAL_MODEL, load_settings().model_folder)  # A search would not wait for its download.
    rows = [line.split("\t") for line in (HERE / "paraphrases.tsv").read_text(encoding="utf-8").splitlines()]
    show(f"First result right, of {len(rows)} paraphrases", at_once(systems, right), "d")


def speed(systems: dict[str, System], conversations: list[locomo.Conversation]) -> None:
    def warm_up(system: System) -> None:
        system.call("start_empty")
        system.call("add", texts[-3:])
        system.call("start_empty")

    texts = [fact.text for form in ("observations", "turns") for each in conversations for fact in each.facts[form]]
    texts = [*dict.fromkeys([*texts, *map(" ".join, pairwise(texts))])]  # The five have fewer than 5,000.
    queries = [question for each in conversations[:2] for question in each.questions_only][::2][:QUERIES]
    ways = {name: (system,) for name, system in systems.items()} | {"slowwave, recording": (systems["slowwave"], True)}
    at_once(systems, warm_up)
    for system in systems.values():
        system.call("add", texts[: SIZES[0]])
    show(f"CPU seconds to add {SIZES[0]}", {name: each.seconds for name, each in systems.items()}, ".1f")
    for start, size in pairwise((SIZES[0], *SIZES)):
        if more := texts[start:size]:
            at_once(systems, methodcaller("call", "add", more))
        spent = dict.fromkeys(ways, 0.0)
        for first in (-5, *range(0, len(queries), STRETCH)):  # The last five warm up.
            for name, (system, *options) in ways.items():
                system.call("search", queries[first:][:STRETCH], *options)
                spent[name] += 1000 * system.seconds / len(queries) * (first >= 0)
        show(f"CPU milliseconds for a search in {size:,}", spent, ".1f")


def at_once(systems: dict[str, System], work: Callable[[System], float | None]) -> dict:
    """Do work that is not timed on all systems at the same time, and return each one's result."""
    with ThreadPoolExecutor(len(systems)) as pool:
        return dict(zip(systems, pool.map(work, systems.values()), strict=True))


def show(label: str, row: dict[str, float], form: str) -> None:
    print(f"{label}: " + "; ".join(f"{name} {value:{form}}" for name, value in row.items()), flush=True)


@contextmanager
def started(arguments: argparse.Namespace) -> Iterator[dict[str, System]]:
    """Start each system in its own process, with a database of its own on slowwave's local server."""
    settings = load_settings()
    with ExitStack() as stack:
        url = stack.enter_context(services.database(settings))
        admin = stack.enter_context(psycopg.connect(url, autocommit=True))
        server = psutil.Process(admin.info.backend_pid).parent()
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        kinds = {"slowwave": (sys.executable, "slowwave"), "release": (arguments.release, "slowwave")}
        kinds |= {f"mem0 {store}": (arguments.mem0, store) for store in ("qdrant", "pgvector")}
        systems = {}
        for number, (name, (python, kind)) in enumerate(kinds.items()):
            if python:
                database = f"benchmark_{os.getpid()}_{number}"
                admin.execute(f"CREATE DATABASE {database}")
                stack.callback(admin.execute, f"DROP DATABASE {database} WITH (FORCE)")
                own = url.replace("/slowwave?", f"/{database}?")
                variables = {"SLOWWAVE_DATABASE_URL": own, "SLOWWAVE_MODEL_FOLDER": str(settings.model_folder)}
                variables |= {"SLOWWAVE_HOME": f"{scratch}/{number}", "MEM0_DIR": scratch, "MEM0_TELEMETRY": "False"}
                command, pipe = [python, "-P", HERE / "systems.py", kind, own], subprocess.PIPE
                process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=os.environ | variables)
                systems[name] = System(stack.enter_context(process), server)
        yield systems


def main() -> None:
    parts = {part.__name__: part for part in (languages, quality, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mem0", help="a Python that has mem0")
    parser.add_argument("--release", help="a Python that has an earlier release of slowwave")
    parser.add_argument("--only", choices=parts, nargs="+")
    arguments = parser.parse_args()
    conversations = locomo.read(arguments.data)
    with started(arguments) as systems:
        for name in arguments.only or parts:
            parts[name](systems, conversations)


if __name__ == "__main__":
    main()
