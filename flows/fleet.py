"""A fleet's two flows: one queues the due dreams, and the other runs them. Deployments store their import paths."""

from collections import Counter
from datetime import UTC, datetime
from typing import cast

from prefect import flow, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed

from slowwave.errors import SlowwaveError
from slowwave.flows.nightly import DREAM
from slowwave.flows.run import finishing_the_page_on_sigterm
from slowwave.scheduling import queue
from slowwave.scheduling.batch import SIZE, Batch
from slowwave.scheduling.due import queue_due_dreams
from slowwave.scheduling.prefect.fleet import Switch, run_as_task, start_batches, tidy_flow_runs
from slowwave.scheduling.prefect.switches import is_cancelled
from slowwave.settings import load_settings
from slowwave.store.access import open_database
from slowwave.text import counted

Counts = dict[str, int]

_SWITCHED_OFF = "The fleet is switched off."
_WORTH_A_PROCESS = 50
"""A batch starts more batches only beyond this many jobs, which take about as long as a new process needs to start."""


@flow(name="roll-call", flow_run_name="roll call", persist_result=False)
def roll_call(batch_size: int = SIZE) -> Counts:
    """Find the workspaces whose dream is due, and start batches for those that have something to do.

    Args:
        batch_size: The most dreams that one batch runs.
    """
    settings, counts = load_settings(), Counter(workspaces=0, quiet=0, queued=0)
    try:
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
def batch(size: int = SIZE) -> Counts:
    """Take jobs from the queue, and run each dream as a task. The Retry button repeats those that failed.

    Args:
        size: The most dreams that it runs before another batch takes over.
    """
    try:
        return _work_through(Batch(load_settings(), DREAM, size=size, id=str(flow_run.get_id())))
    except SlowwaveError as error:
        return cast(Counts, Failed(message=f"{error} The jobs stay in the queue for a later batch.", data=error))


def _work_through(own: Batch) -> Counts:
    switch, counts = Switch(own.settings), Counter[str]()
    if switch.is_off():
        return cast(Counts, Completed(name="Skipped", message=_SWITCHED_OFF, data={}))
    if flow_run.get_run_count() > 1:
        with open_database(own.settings) as connection:
            queue.repeat_failures(connection, own.id)
    start_batches(own.settings, own.size, beyond=_WORTH_A_PROCESS)
    with finishing_the_page_on_sigterm(own):
        for job in own.jobs():
            result = run_as_task(own, job)
            counts.update([result.status] if result else [])
            if result is None and own.stop_requested and is_cancelled(own.id):
                own.cancel(job)
            own.stop_requested |= switch.is_off()
    if own.is_full:
        start_batches(own.settings, own.size)
    return _outcome(own, dict(counts))


def _outcome(own: Batch, counts: Counts) -> Counts:
    message = f"{counted(counts.get('completed', 0), 'dream')} completed."
    if own.stop_requested and is_cancelled(own.id):  # Prefect accepts no other final state now.
        return cast(Counts, Cancelled(message=f"Cancelled. {message}", data=SlowwaveError(message)))
    if failed := counts.get("failed"):
        message += f" {failed:,} failed; their tasks say why."
        return cast(Counts, Failed(message=message, data=SlowwaveError(message)))
    return cast(Counts, Completed(name="Stopped" if own.stop_requested else "Completed", message=message, data=counts))
