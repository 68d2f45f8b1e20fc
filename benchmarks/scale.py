"""Measure costs in a large workspace, each as a ratio to something measured in the same run.

With no NAME it measures everything, in about six minutes. Memories are synthetic. The sweeps and the night with one new
note start from rows without vectors, since neither reads vectors in bulk. `recording` also times OpenClaw 2026.6.1, if
OPENCLAW_PACKAGE names its folder in node_modules.

usage: python -m benchmarks.scale [NAME...]
"""

import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median, quantiles

from benchmarks.harness import ALL_DUE, BORN, COMMAND, command, lone_workspace_of, seconds, verb
from benchmarks.sweeps import row_at_a_time, through_the_flow, timed
from slowwave import Workspace
from slowwave.dream import open_dream
from slowwave.pipeline.ingest.evidence.intake import record


def sweep_100_000() -> str:
    loop, _ = timed(100_000, row_at_a_time, repeats=1)
    flow, start_up = timed(100_000, lambda folder: through_the_flow(folder, None), repeats=1)
    return f"flow {flow:.1f} s less {start_up:.1f} s; loop {loop:.1f} s; {loop / (flow - start_up):.1f} times faster"


def sweep_1_000_000() -> str:
    with lone_workspace_of(10_000) as folder:
        _, small = verb("sweep", folder)
    with lone_workspace_of(1_000_000) as folder, open_dream(folder, BORN) as dream:
        with dream.store.connection.transaction(force_rollback=True):
            update = "UPDATE lifecycle SET status = 'archived', due_at = NULL WHERE workspace_id = %(workspace)s"
            bare = seconds(lambda: dream.store.execute(update))
        dream.store.execute("VACUUM lifecycle")
        swept, large = verb("sweep", folder)
    return (
        f"{swept:.0f} s, {swept / bare:.1f} times an UPDATE ({bare:.1f} s); {large:.0f} MB, {large / small:.2f} times"
    )


def quiet_night() -> str:
    def cost(memories: int) -> float:
        with lone_workspace_of(memories) as folder:
            nights = []
            for night in range(6):  # the first ones fill MEMORY.md
                now = BORN + timedelta(days=night)
                (folder / f"memory/{now.date()}.md").write_text(f"- Room {night} is always locked at dusk.\n")
                nights.append(seconds(Workspace(folder, now=now).dream))
            return median(nights[3:])

    small, large = cost(1000), cost(100_000)
    return f"{large:.2f} s at 100,000; {small:.2f} s at 1,000; {large / small:.2f} times"


def looking() -> str:
    def typical(*arguments: object) -> float:
        return median(command(*arguments)[0] for _ in range(5))

    with lone_workspace_of(500) as folder:
        Workspace(folder, now=BORN).dream()
        imports = typical(sys.executable, "-c", "import sqlmodel, psycopg")
        verbs = [["list"], ["explain", Workspace(folder).list()[0].id], ["status"]]
        ratios = {words[0]: typical(COMMAND, *words, "-w", folder) / imports for words in verbs}
    return ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items()) + f" times {imports:.2f} s"


def recording() -> str:
    """Searches of five hits, to be found by their text among 500 memories that were each recalled once before."""

    def hit(number: int) -> dict[str, object]:
        text = f"- Sensor {number} in tunnel {number % 7} reports soil moisture every {5 + number % 40} minutes."
        path = f"memory/{BORN.date() - timedelta(days=number // 25)}.md"
        return {"path": path, "start_line": number % 25 + 1, "text": text, "score": 0.8}

    searches = [
        {"id": n, "time": BORN.isoformat(), "query": f"sensor {n}", "hits": [hit((5 * n + i) % 500) for i in range(5)]}
        for n in range(200)
    ]
    with lone_workspace_of(0) as folder:
        for number in range(500):
            with (folder / str(hit(number)["path"])).open("a") as note:
                print(hit(number)["text"], file=note)
        Workspace(folder, now=BORN).dream()
        with open_dream(folder, BORN) as dream:
            times = [seconds(partial(record, dream.session, dream.policy, [search])) for search in searches]
        if sum(memory.recalls for memory in Workspace(folder).list()) != 1000:
            raise SystemExit("Not every hit was recorded.")
        ours = 1000 * median(times[100:])
        if "OPENCLAW_PACKAGE" not in os.environ:
            return f"{ours:.1f} ms; set OPENCLAW_PACKAGE to compare"
        theirs = median(recorded_by_openclaw(folder, searches)[100:])
    return f"{ours:.1f} ms; OpenClaw {theirs:.1f} ms; {theirs / ours:.1f} times faster"


def recorded_by_openclaw(folder: Path, searches: list[dict[str, object]]) -> list[float]:
    script = Path(__file__).with_name("openclaw_recording.mjs")
    output = subprocess.check_output(
        ["node", script, Path(os.environ["OPENCLAW_PACKAGE"]).resolve(), folder],
        input=json.dumps(searches).encode(),
        env={"PATH": os.environ["PATH"], "HOME": str(folder), "DO_NOT_TRACK": "1", "OPENCLAW_NO_AUTO_UPDATE": "1"},
    )
    if len(json.loads((folder / "memory/.dreams/short-term-recall.json").read_bytes())["entries"]) != 500:
        raise SystemExit("OpenClaw did not record every hit.")
    return [float(line) for line in output.split()]


def cached_dry_run() -> str:
    with lone_workspace_of(100_000) as folder:
        workspace = Workspace(folder, now=ALL_DUE)
        uncached, *repeats = (seconds(lambda: workspace.sweep(dry_run=True)) for _ in range(4))
    cached = median(repeats)
    return f"the whole flow {cached:.2f} s against {uncached:.1f} s; {cached / uncached:.2f} of it"


def recording_during_a_sweep() -> str:
    with lone_workspace_of(1_000_000) as folder, open_dream(folder, ALL_DUE) as dream:
        query = "SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND random() < 0.02"
        ids, chance, events = dream.store.column(query), random.Random(0), count()

        def one_search() -> float:
            hits = [{"id": id} for id in chance.sample(ids, 5)]
            event = {"id": next(events), "time": ALL_DUE, "query": "lockers", "hits": hits}
            time.sleep(0.02)
            return seconds(lambda: record(dream.session, dream.policy, [event]))

        idle, busy = [one_search() for _ in range(500)], []
        with ThreadPoolExecutor() as pool:
            sweep = pool.submit(verb, "sweep", folder)
            while not sweep.done():
                busy.append(one_search())
            sweep.result()
    idle_99, busy_99 = (quantiles(times, n=100)[-1] for times in (idle, busy))
    return f"99th percentile {busy_99 * 1000:.0f} ms against {idle_99 * 1000:.0f} ms; {busy_99 / idle_99:.1f} times"


MEASURES = [
    sweep_100_000,
    sweep_1_000_000,
    quiet_night,
    recording,
    looking,
    cached_dry_run,
    recording_during_a_sweep,
]

if __name__ == "__main__":
    timed(1, through_the_flow, repeats=1)  # start the services and import Prefect
    for measure in MEASURES:
        if measure.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            started = time.perf_counter()
            print(f"{measure.__name__}: {measure()} [took {time.perf_counter() - started:.0f} s]", flush=True)
