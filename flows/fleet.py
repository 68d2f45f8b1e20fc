"""A fleet's two flows: one queues the due dreams, and the other runs them. Deployments store their import paths."""

import time
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from typing import cast

from prefect import flow, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed

from slowwave.errors import InputError, SlowwaveError
from slowwave.flows import queued
from slowwave.scheduling.due import queue_due_dreams
from slowwave.scheduling.prefect.fleet import Switch, start_batches, tidy_flow_runs
from slowwave.scheduling.prefect.switches import halted_state, leave_if_paused
from slowwave.scheduling.sigterm import finishing_the_page
from slowwave.scheduling.worker import Worker
from slowwave.settings import load_settings
from slowwave.store.access import open_database
from slowwave.text import counted

Counts = dict[str, int]

_SWITCHED_OFF = "The fleet is switched off."
_SIZE = 1000
_LONGEST_SECONDS = 600
"""A batch takes no further job after this long, since other flow runs may be waiting for its place on the worker."""
_WORTH_A_PROCESS = 10
"""A batch starts more batches only beyond this many jobs, which take about as long as a new process needs to start."""


@flow(name="roll-call", flow_run_name="roll call", persist_result=False)
def roll_call(batch_size: int = _SIZE) -> Counts:
    """Find the workspaces whose dream is due, and start batches for those that have something to do.

    Args:
        batch_size: The most dreams that one batch runs.
    """
    settings, counts = load_settings(), Counter(workspaces=0, quiet=0, queued=0)
    try:
        _check_size(batch_size)
        if Switch(settings).is_off():
            return cast(Counts, Completed(name="Skipped", message=_SWITCHED_OFF, data=dict(counts)))
        with open_database(settings) as connection:
            for page in queue_due_dreams(connection, settings, datetime.now(UTC)):
                if page["queued"] and not counts["queued"]:  # The first jobs need not wait for the last page.
                    counts["batches"] += start_batches(settings, batch_size)
                counts.update(page)
        counts["batches"] += start_batches(settings, batch_size)
    except SlowwaveError as error:
        return cast(Counts, Failed(message=str(error), data=error))
    tidy_flow_runs()
    message = f"Of {counted(counts['workspaces'], 'workspace')}, {counts['quiet'] + counts['queued']:,} fell due: "
    message += f"{counts['quiet']:,} had nothing to do, and {counts['queued']:,} went to the batches."
    get_run_logger().info(message)
    return cast(Counts, Completed(message=message, data=dict(counts)))


@flow(name="batch", flow_run_name="batch of dreams", persist_result=False)
def batch(size: int = _SIZE) -> Counts:
    """Run the queued dreams one after another. Each is a flow run of `dream/fleet`, with its own report and Retry.

    Args:
        size: The most dreams that it runs before another batch takes over.
    """
    try:
        _check_size(size)
        return _work_through(Worker(load_settings(), queued.dream), size)
    except SlowwaveError as error:
        return cast(Counts, Failed(message=f"{error} The jobs stay in the queue for a later batch.", data=error))


def _work_through(worker: Worker, size: int) -> Counts:
    switch, counts, end = Switch(worker.settings), Counter[str](), time.monotonic() + _LONGEST_SECONDS
    if switch.is_off():
        return cast(Counts, Completed(name="Skipped", message=_SWITCHED_OFF, data={}))
    start_batches(worker.settings, size, beyond=_WORTH_A_PROCESS)
    with finishing_the_page(worker), closing(worker.jobs()) as jobs:
        for job in jobs:
            if result := worker.run(job):
                counts[result.status] += 1
                get_run_logger().info(f"{result.workspace}: {result.status}.")
            if switch.is_off() or halted_state(flow_run.get_id()):
                worker.stop_requested = True
            elif counts.total() >= size or time.monotonic() > end:
                break
    if not worker.stop_requested and (counts.total() >= size or time.monotonic() > end):
        start_batches(worker.settings, size)
    return _outcome(dict(counts), stopped=worker.stop_requested)


def _outcome(counts: Counts, *, stopped: bool) -> Counts:
    """End the batch. A dream's failure is not the batch's, which would stay failed after that dream was mended."""
    message = f"It ran {counted(sum(counts.values()), 'dream')}. Each is a flow run of its own, which says how it went."
    if halted := halted_state(flow_run.get_id()):
        leave_if_paused(halted)
        return cast(Counts, Cancelled(message=f"Cancelled. {message}", data=SlowwaveError(message)))
    return cast(Counts, Completed(name="Stopped" if stopped else "Completed", message=message, data=counts))


def _check_size(size: int) -> None:
    if size < 1:
        raise InputError(f"A batch cannot have {size} dreams. Give a size of 1 or more.")
