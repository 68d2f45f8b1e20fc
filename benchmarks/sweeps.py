"""Time the sweep against a row-at-a-time loop on the same server, and time the flow with several page sizes.

Times are medians of three. Pages have 100 rows, except where their size is what varies.

usage: python -m benchmarks.sweeps
"""

from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.harness import ALL_DUE, lone_workspace_of, seconds
from slowwave import Workspace
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.links import SWEEP
from slowwave.store.runs.stage import Options

_REPEATS = 3
_ROW = "workspace_id = %(workspace)s AND memory_id = %(id)s"
_NEXT = """
SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND due_at <= %(now)s AND set_aside IS NULL
ORDER BY due_at, memory_id LIMIT 100
"""
_LOCK = f"SELECT * FROM lifecycle WHERE {_ROW} FOR UPDATE"
_UPDATE = f"""
UPDATE lifecycle SET status = 'archived', reason = due_reason, since = %(now)s, due_at = NULL, due_reason = NULL,
    revision = revision + 1 WHERE {_ROW}
"""
_LOG = """
INSERT INTO decisions (workspace_id, memory_id, revision, action, reason, run_id, at)
VALUES (%(workspace)s, %(id)s, %(revision)s, 'archived', 'stale', 'loop', %(now)s)
"""


def row_at_a_time(folder: Path) -> int:
    """Locks, updates and logs each row, and commits every hundred."""
    archived = 0
    with open_dream(folder, ALL_DUE, for_run=True) as dream:
        store = dream.store
        while ids := store.column(_NEXT, now=ALL_DUE):
            with store.connection.transaction():
                for id in ids:
                    (row,) = store.rows(_LOCK, id=id)
                    store.execute(_UPDATE, id=id, now=ALL_DUE)
                    store.execute(_LOG, id=id, revision=row["revision"] + 1, now=ALL_DUE)
            archived += len(ids)
    return archived


def without_prefect(folder: Path, page_size: int | None = 100) -> int:
    with open_dream(folder, ALL_DUE, for_run=True) as dream:
        return ChainRun(dream, SWEEP, Options(page_size)).walk().counts["archived"]


def through_the_flow(folder: Path, page_size: int | None = 100) -> int:
    return Workspace(folder, now=ALL_DUE).sweep(page_size=page_size).counts["archived"]


def timed(count: int, sweep: Callable[[Path], int], repeats: int = _REPEATS) -> tuple[float, float]:
    """The median seconds of a sweep of this many, and of its replay."""

    def expect(folder: Path, wanted: int) -> None:
        if (archived := sweep(folder)) != wanted:
            raise SystemExit(f"{archived} memories were archived, not {wanted}.")

    def once() -> tuple[float, float]:
        with lone_workspace_of(count) as folder:
            return seconds(lambda: expect(folder, count)), seconds(lambda: expect(folder, 0))

    first, replay = zip(*(once() for _ in range(repeats)), strict=True)
    return median(first), median(replay)


def main() -> None:
    timed(1, through_the_flow, repeats=1)  # start the services and import Prefect
    print("| Due | Row at a time | slowwave | Times faster | Its replay | Through the flow |")
    for count in (100, 1000, 10_000):
        (loop, _), (ours, replay) = timed(count, row_at_a_time), timed(count, without_prefect)
        flow, _ = timed(count, through_the_flow)
        print(f"| {count:,} | {loop:.3f} s | {ours:.3f} s | {loop / ours:.1f} | {replay:.3f} s | {flow:.2f} s |")
    print("| Page size | 10,000 through the flow |")
    for size in (500, 1000, 2500, 10_000):
        print(f"| {size:,} | {timed(10_000, lambda folder, size=size: through_the_flow(folder, size))[0]:.2f} s |")


if __name__ == "__main__":
    main()
