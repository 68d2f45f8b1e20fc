"""Measure a thousand small workspaces: the cost of the unchanged ones, the time that Prefect adds, and memory use.

Each workspace has 30 notes, two of them with four invented lines. A change is a new note of three lines. Commands and
nights are timed as whole processes, in a home of the benchmark's own. It takes about half an hour.

usage: python -m benchmarks.fleet [--workspaces N] [--night N] [--roll N]
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.harness import COMMAND, command, seconds
from slowwave import Workspace
from slowwave.chain import ChainRun
from slowwave.deployments.connection import prefect_connection
from slowwave.dream import open_dream
from slowwave.links import DREAM
from slowwave.scheduling import queue
from slowwave.scheduling.due import queue_due_dreams
from slowwave.scheduling.worker import Worker
from slowwave.services.daemon import Daemon
from slowwave.settings import load_settings
from slowwave.store.access import open_database
from slowwave.store.workspaces import find

_FILES = sorted((Path(__file__).parent / "workspaces").glob("*/memory/2026-*.md"))
_LINES = sorted(
    {line for path in _FILES for line in path.read_text().splitlines() if line[:2] == "- " and line.isascii()}
)
_CHANGED = 20
_chance, _changes = random.Random(0), count()

# Empty ones without a folder: a hundred thousand first dreams would take hours.
_CLONE = """
INSERT INTO workspaces (name, scheduled, salt, revision, created_at)
SELECT 'clone-' || n, true, md5(n::text), 0, now() FROM generate_series(1, %(count)s) n
"""


def lines(number: int) -> str:
    return "".join(f"{line}\n" for line in _chance.sample(_LINES, number))


def in_a_process(function: str, *arguments: object) -> tuple[float, float]:
    return command(sys.executable, "-c", f"from benchmarks.fleet import *; {function}(*{arguments!r})")


def one_batch(size: int) -> None:
    with prefect_connection():
        from slowwave.flows.fleet import batch

        if batch(size + 1) != {"completed": size}:
            raise SystemExit("Not every workspace was dreamt.")


def without_prefect(names: list[str]) -> None:
    for name in names:
        with open_dream(name, changes=True, for_run=True) as dream:
            ChainRun(dream, DREAM).walk()


def roll(now: datetime) -> Counter[str]:
    with open_database() as connection:
        return sum(queue_due_dreams(connection, load_settings(), now), Counter())


def grow(root: Path, total: int) -> str:
    """Add workspaces, and dream for the new ones in a single batch."""
    now, new = datetime.now(UTC), range(len(Workspace.all()), total)
    due = now - timedelta(minutes=30)
    for number in new:
        (notes := root / f"agent-{number}" / "memory").mkdir(parents=True)
        (notes.parent / "slowwave.toml").write_text(f'timezone = "UTC"\nschedule = "{due.minute} {due.hour} * * *"\n')
        for age in range(30):
            (notes / f"{now.date() - timedelta(age)}.md").write_text(f"# Notes\n\n{lines(4 if age < 2 else 0)}")
        Workspace.add(notes.parent.name, notes.parent, now=now - timedelta(hours=1))
    roll(now)
    took, peak = in_a_process("one_batch", len(new))
    return f"a batch of {len(new):,} first dreams {took:.0f} s, {peak:.0f} MB"


def change(root: Path, number: int) -> list[str]:
    names, note = [f"agent-{each}" for each in range(number)], f"memory/change-{next(_changes)}.md"
    for name in names:
        (root / name / note).write_text(lines(3))
    time.sleep(2)  # A note that has only just been saved is read again by the next dream.
    return names


def dreams_since(start: datetime) -> tuple[int, int]:
    """How many were whole, and how many quiet."""
    query = "SELECT count(*) FROM runs WHERE started_at >= %s AND status = 'completed' AND (counts ? 'quiet') = %s"
    with open_database() as connection:
        whole, quiet = (connection.execute(query, [start, kind]).fetchone()["count"] for kind in (False, True))
    return whole, quiet


def dream_all(root: Path) -> tuple[float, str]:
    command(COMMAND, "dream", "--all")  # A first dream's warnings keep some from resting.
    change(root, _CHANGED)
    start, (took, peak) = datetime.now(UTC), command(COMMAND, "dream", "--all", "--json")
    return took, "dream --all {:.1f} s, {:.0f} MB ({} whole, {:,} quiet)".format(took, peak, *dreams_since(start))


def quiet_command() -> str:
    pairs = [[command(COMMAND, verb, "-w", "agent-0")[0] for verb in ("dream", "status")] for _ in range(5)]
    dream, status = map(median, zip(*pairs, strict=True))
    with open_database() as connection:  # `status` asks Prefect about the schedule of a workspace that has one.
        connection.execute("UPDATE workspaces SET scheduled = false WHERE name = 'agent-0'")
        quickest = median(command(COMMAND, "status", "-w", "agent-0")[0] for _ in range(5))
        connection.execute("UPDATE workspaces SET scheduled = true WHERE name = 'agent-0'")
    return (
        f"A quiet dream {dream:.2f} s: {dream / status:.2f} times status ({status:.2f} s), "
        f"and {dream / quickest:.2f} times the status of an unscheduled workspace ({quickest:.2f} s)"
    )


def scheduled_night(root: Path, changed: int) -> str:
    """From asking for the roll call until the last dream has ended. The runner carries out one run at a time."""
    bare, _ = in_a_process("without_prefect", change(root, changed))
    with prefect_connection(), open_database() as connection:
        from prefect import get_client
        from prefect.client.schemas.filters import FlowRunFilter
        from prefect.client.schemas.schedules import CronSchedule

        def is_runner_busy() -> bool:
            state, due = {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}}, {"before_": datetime.now(UTC)}
            return bool(client.read_flow_runs(flow_run_filter=FlowRunFilter(state=state, expected_start_time=due)))

        client = get_client(sync_client=True)
        roll_call = client.read_deployment_by_name("roll-call/fleet")
        never_soon = CronSchedule(cron="0 0 29 2 *")  # Only the roll call that is timed may find work.
        client.update_deployment_schedule(roll_call.id, roll_call.schedules[0].id, schedule=never_soon)
        Workspace.up()
        while is_runner_busy():
            time.sleep(1)
        for name in change(root, changed):
            (root / name / "slowwave.toml").write_text('timezone = "UTC"\nschedule = "* * * * *"\n')
        time.sleep(60 - time.time() % 60)  # until all that changed are due
        start = datetime.now(UTC)
        client.create_flow_run_from_deployment(roll_call.id)
        while dreams_since(start)[0] < changed and is_runner_busy():
            time.sleep(2)
        query = "SELECT min(started_at) AS first, max(finished_at) AS last, count(*) FROM runs WHERE started_at >= %s"
        runs = connection.execute(query, [start]).fetchone()
    if runs["count"] != changed:
        raise SystemExit(f"The night had {runs['count']} dreams, not {changed}.")
    night, before = ((runs[end] - start).total_seconds() for end in ("last", "first"))
    told = f"A scheduled night of {runs['count']} dreams {night:.0f} s, {before:.0f} of them before the first"
    return f"{told}: {night / bare:.2f} times those without Prefect ({bare:.0f} s)"


def cpu_seconds() -> tuple[float, float, float]:
    """The CPU time so far of this process, of Prefect's server and of PostgreSQL."""
    servers = (Daemon(load_settings().home, name).process() for name in ("prefect", "postgres"))
    prefect, postgres = (sum(sum(p.cpu_times()[:4]) for p in [s, *s.children(recursive=True)]) for s in servers)
    return time.process_time(), prefect, postgres


def cost_of_a_dream(root: Path, number: int) -> str:
    """CPU time, which other work on the machine hardly changes, for each dream of a process that has warmed up."""

    def as_flow_runs(names: list[str]) -> None:
        with open_database() as connection:
            queue.add(connection, {find(connection, name).id: datetime.now(UTC) for name in names}, requested=True)
        worker = Worker(load_settings(), queued.dream, only_requested=True)
        if [worker.run(job).status for job in worker.jobs()] != ["completed"] * len(names):
            raise SystemExit("Not every workspace was dreamt.")
        time.sleep(8)  # The server stores the tasks and logs a little later.

    def measured(dream: Callable[[list[str]], object]) -> str:
        names, before = change(root, number), cpu_seconds()
        dream(names)
        own, prefect, postgres = ((end - start) / number for start, end in zip(before, cpu_seconds(), strict=True))
        return f"{own:.2f} s, {prefect:.2f} s in Prefect's server and {postgres:.2f} s in PostgreSQL"

    with prefect_connection():
        from slowwave.flows import queued

        as_flow_runs(change(root, 1))
        return f"CPU for a dream as a flow run {measured(as_flow_runs)}; without Prefect {measured(without_prefect)}"


def roll_calls(size: int) -> str:
    night = datetime.now(UTC) + timedelta(days=1)
    started = time.process_time()
    counts = roll(night)
    each = (time.process_time() - started) / counts["workspaces"]
    with open_database() as connection:
        connection.execute(_CLONE, {"count": size - counts["workspaces"]})
        connection.execute("ANALYZE")
    first, idle = (seconds(lambda: roll(datetime.now(UTC))) for _ in range(2))
    return (
        f"A roll call with all due {1000 * each:.1f} ms of CPU a workspace ({counts['quiet']:,} quiet); "
        f"over {size:,} with none due {idle:.1f} s, and {first:.0f} s the first time"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workspaces", type=int, default=1000)
    parser.add_argument("--night", type=int, default=400, help="how many change before the scheduled night")
    parser.add_argument("--roll", type=int, default=100_000, help="workspaces in the last roll call")
    sizes, usual = parser.parse_args(), load_settings()
    with tempfile.TemporaryDirectory(prefix="slowwave-", dir="/tmp") as home, tempfile.TemporaryDirectory() as folder:
        os.environ.pop("SLOWWAVE_DATABASE_URL", None)
        os.environ.update(SLOWWAVE_HOME=home, SLOWWAVE_CONCURRENCY="1", DO_NOT_TRACK="1")
        os.environ.update(
            SLOWWAVE_MODEL_FOLDER=str(usual.model_folder), SLOWWAVE_PROGRAMS_FOLDER=str(usual.programs_folder)
        )
        try:
            root, alone = Path(folder), None
            Workspace.deploy(None, fleet=True)
            for total in (_CHANGED, sizes.workspaces // 10, sizes.workspaces):
                grown, (took, told) = grow(root, max(total, _CHANGED + bool(alone))), dream_all(root)
                alone = alone or took
                print(f"{total:,} workspaces: {grown}; {told}, {took / alone:.2f} times the changed alone", flush=True)
            print(quiet_command(), flush=True)
            print(cost_of_a_dream(root, _CHANGED), flush=True)
            print(scheduled_night(root, min(sizes.night, sizes.workspaces)), flush=True)
            Workspace.down()
            print(roll_calls(sizes.roll), flush=True)
        finally:
            Workspace.down()


if __name__ == "__main__":
    main()
